/* The steps of triage. Each leaves its result, and the next step, in the finding's folder. */
#pragma once

#include "triage/bugs/presence.h"
#include "triage/export/build.h"
#include "triage/minimize/minimize.h"
#include "triage/store/backlog.h"

struct pipeline {
	/* This member must be first: carry_on() casts it to the pipeline. */
	struct minimizer minimizer;
	struct rdma_stack *stack;
	struct program_runner *programs;
	const char *work;
	struct known *known;
	/* catalog_add() for a confirmed finding, with what only the guest can tell of it. */
	int (*store)(struct pipeline *pipeline, const struct finding *finding,
		     const struct scenario *scenario, const char *log, struct error *error);
	/* Asked between the trials of a long step. */
	enum pace {
		PACE_GO_ON,
		/* Keep the best so far, and come back to it. */
		PACE_YIELD,
		/* Take the best so far on to the next step. */
		PACE_SETTLE,
	} (*ask)(struct pipeline *pipeline, const struct backlog_item *item);

	/* The state of the current step. */
	const struct backlog_item *item;
	enum pace pace;
	unsigned int saved_revision;
	struct error failure;
};

/* Does the item's next step. Fails if no guest can be had or the folder cannot be written. */
int pipeline_step(struct pipeline *pipeline, const struct backlog_item *item, struct error *error);
