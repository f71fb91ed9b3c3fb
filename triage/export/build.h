/* Compiles a reproducer, and declares the runner of compiled programs. */
#pragma once

#include "triage/judge/finding.h"

/* How a program ended in a guest. Starts as { 0 }, and can be used for one run after another. */
struct program_outcome {
	/* Its exit code, 128 plus a signal, PROGRAM_TOO_SLOW or PROGRAM_LOST_GUEST. */
	int code;
	struct text output;
	/* What the kernel logged; the console's text if the guest was lost. */
	struct text log;
};

#define PROGRAM_TOO_SLOW (-1)
#define PROGRAM_LOST_GUEST (-2)
#define PROGRAM_SAW_BUG 1

#define auto_program_outcome AUTO(program_outcome_free) struct program_outcome

struct program_runner {
	/* Runs the program in a new guest. Fails only if nothing could be run. */
	int (*run)(struct program_runner *runner, const struct text *executable,
		   struct program_outcome *outcome, struct error *error);
	/* How long the next program may take; 0 for the longest that a guest allows. */
	unsigned int seconds;
	/* The guest options that the program's source depends on. */
	bool siw, guard_heap;
	/* The kernel's release, once a guest has run. */
	char release[72];
};

/* With $CC, or else cc. Nothing is run on the host but the compiler. */
int program_compile(const struct text *source, struct text *executable, struct error *error);
json_t *program_outcome_json(const struct program_outcome *outcome);
void program_outcome_free(struct program_outcome *outcome);
