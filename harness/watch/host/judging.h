/* What the files that judge a watched run share. */
#pragma once

#include "watch/host/watched_run.h"

struct judging {
	struct watched_run *watched;
	struct stacks *stacks;
	const struct watched_run *baseline;
	/* Keys of the baseline's leaks, each a hash of the kind and the exact stack. */
	uint64_t *excused;
	size_t excused_count;
};

/* A finding's title, and the longer text that its id is a hash of. */
struct naming {
	struct text title, cause;
};

#define auto_naming AUTO(naming_free) struct naming

void naming_free(struct naming *naming);
/* Adds " in CALLER" to the title, and the innermost callers to the cause. */
void naming_add_caller(struct naming *naming, const struct stack *stack);
/* Adds " when SITE fails" to the title. */
void naming_add_fault(const struct judging *judging, struct naming *naming, bool blames_library);
/* Describes the fault that fired, such as "calloc in ibv_create_cq". The caller frees it. */
char *judging_fault_site(const struct judging *judging);
struct finding *judging_add_finding(const struct judging *judging, const char *kind,
				    const char *blame, struct naming *naming);

/* Notes the baseline's leaks, which judging_add_leftovers() then leaves out. */
void judging_excuse_baseline(struct judging *judging);
void judging_add_leftovers(const struct judging *judging, const struct process *process);

/* Returns the job's first process, after any exec(); NULL if no process was reported. */
const struct process *judging_main_process(const struct inventory *inventory);
void judging_add_crash(const struct judging *judging, const struct process *process,
		       int signal_number);
/* No crash event comes from a program that has its own handler or is statically linked. */
void judging_add_unreported_crash(const struct judging *judging);
void judging_add_hangs(const struct judging *judging);
