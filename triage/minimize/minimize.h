/* Shrinks a scenario as long as it gives the same finding. It needs only a runner, not a guest. */
#pragma once

#include "triage/bugs/known.h"
#include "triage/judge/runner.h"

/* The caller sets the first group of members, and leaves the rest zero. */
struct minimizer {
	struct runner *runner;
	/* The finding to keep: its title, or the start of its id. NULL takes the first new one. */
	const char *wanted;
	/* Known findings, which are chosen only if there is no other. May be NULL. */
	const struct known *known;
	/* The input is known to give it with full settling, so its first run can be quick. */
	bool is_confirmed;
	/* Called after each trial; returning false stops the search. May be NULL. */
	bool (*carry_on)(struct minimizer *minimizer);

	/* The smallest scenario so far, numbered as it prints, and a run that gave the finding. */
	struct scenario best;
	struct verdict verdict;
	char id[FINDING_ID_LENGTH + 1];
	/* Counts up whenever the best scenario changes. */
	unsigned int revision;
	/* The total number of runs. */
	unsigned int trials;
	/* The current pass, for progress messages. */
	const char *stage;
};

#define auto_minimizer AUTO(minimizer_free) struct minimizer

/*
 * Returns 0 once no single call can be removed from the best scenario, or -EINTR if carry_on()
 * stopped the search. Returns -ESRCH if @input does not give the finding; the verdict is then that
 * of the last run.
 */
int minimize(struct minimizer *minimizer, const struct scenario *input, struct error *error);
/* The finding as the best scenario gives it; NULL while there is none. */
struct finding *minimizer_finding(const struct minimizer *minimizer);
void minimizer_free(struct minimizer *minimizer);
