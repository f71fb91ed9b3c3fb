/* The calls that a run of a scenario really made, in order, with the executor's releases. */
#pragma once

#include "wire/report.h"

enum outcome {
	OUTCOME_OK,
	OUTCOME_FAILED,
	/* It crashed or blocked, or the executor does not say what came of it. */
	OUTCOME_OPEN,
};

struct planned_call {
	struct call call;
	/* The scenario's call: this one, or the one whose object this releases. */
	size_t index;
	bool is_own_line;
	enum outcome outcome;
	enum breach breach;
	/* It failed on its fault, and was made again without. */
	bool is_retried;
};

struct plan {
	const struct scenario *scenario;
	const struct report *report;
	struct planned_call *calls;
	size_t count;
	/* For each call of the scenario, the last planned call that needs its object, or 0. */
	size_t *last_use;
};

#define auto_plan AUTO(plan_free) struct plan

/* With @keeps_containers, contexts and channels stay open, as closing them hides a leak. */
struct plan plan_make(const struct scenario *scenario, const struct report *report,
		      bool keeps_containers);
void plan_free(struct plan *plan);
/* The report of a run in which only the calls with faults fail, for when there is no guest. */
void plan_guess_report(const struct scenario *scenario, struct report *report);
