/* The steps of triage. Each leaves its result, and the next step, in the finding's folder. */
#pragma once

#include "host/runner/machine.h"
#include "triage/minimize/minimize.h"
#include "triage/store/backlog.h"

struct bench {
	/* First, so that a pointer to it is one to the bench. */
	struct minimizer minimizer;
	struct machine machine;
	const char *work;
	/* Asked between the trials of a long step. */
	enum pace {
		PACE_GO_ON,
		/* Keep the best so far, and come back to it. */
		PACE_YIELD,
		/* Take the best so far on to the next step. */
		PACE_SETTLE,
	} (*ask)(struct bench *bench, const struct chore *chore);

	/* Of the step under way. */
	const struct chore *chore;
	enum pace pace;
	unsigned int saved_revision;
	struct error failure;
};

/* Does the chore's next step. Fails if no guest can be had or the folder cannot be written. */
int bench_work(struct bench *bench, const struct chore *chore, struct error *error);
