/* Shrinks a scenario while it gives one and the same finding. Knows nothing of guests. */
#pragma once

#include "base/file.h"
#include "triage/judge/runner.h"

/* The caller sets the first group of members, and leaves the rest zero. */
struct minimizer {
	struct runner *runner;
	/* The finding to keep: its title, or the start of its id. NULL takes the first new one. */
	const char *wanted;
	/* Findings to take only if there is no other; may be NULL. */
	const struct names *known;
	/* Called after each trial; false stops. May be NULL. */
	bool (*carry_on)(struct minimizer *minimizer);

	/* The smallest so far, with its lines as printed, and a run in which it gave the finding.
	 */
	struct scenario best;
	struct verdict verdict;
	char id[FINDING_ID_LENGTH + 1];
	/* Counts up whenever the best scenario changes. */
	unsigned int revision;
	/* Every run of any scenario. */
	unsigned int trials;
	/* What it is doing, for people. */
	const char *stage;
};

#define auto_minimizer AUTO(minimizer_free) struct minimizer

/*
 * Returns 0 if no single call can be removed from the best scenario, and -EINTR if carry_on()
 * stopped it. -ESRCH if @input does not give the finding; the verdict is then that of a run.
 */
int minimize(struct minimizer *minimizer, const struct scenario *input, struct error *error);
/* The finding as the best scenario gives it; NULL while there is none. */
struct finding *minimizer_finding(const struct minimizer *minimizer);
void minimizer_free(struct minimizer *minimizer);
