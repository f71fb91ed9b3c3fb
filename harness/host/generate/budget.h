/*
 * Keeps known bugs within a small share of a worker's time. Beyond that share, an input loses the
 * trigger of such a bug before it runs, and nothing else.
 */
#pragma once

#include "base/deadline.h"
#include "triage/bugs/known.h"
#include "triage/judge/runner.h"

struct budget {
	const struct known *known;
	/* For each of its bugs. */
	struct bug_cost {
		/* The time that the bug has taken, and what its last input took. */
		micros spent, last;
		/* Since it was first met: the inputs that were seen to have a trigger, and their
		 * hits. */
		unsigned int triggered, hits;
	} * costs;
	/* The time of all inputs, and of those that met a known bug. */
	micros spent, spent_on_bugs;
	/* Where each fault of such an input landed. Only a run tells a fault's site. */
	json_t *sites;
};

void budget_open(struct budget *budget, const struct known *known);
void budget_free(struct budget *budget);
/* After each input. Returns whether it met a known bug. */
bool budget_charge(struct budget *budget, const struct scenario *scenario,
		   const struct verdict *verdict, micros cost);
bool budget_is_spent(const struct budget *budget);
/* Takes the triggers that there is no time for out of @scenario. False if it has none. */
bool budget_defuse(const struct budget *budget, struct scenario *scenario);
/* The same, but only for the bugs that have been met. A patch may have fixed any other. */
bool budget_defuse_met(const struct budget *budget, struct scenario *scenario);
