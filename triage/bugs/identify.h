/* Decides which bug each finding is. These functions fail only if nothing could be run. */
#pragma once

#include "triage/bugs/presence.h"

/* Recalls which bugs are present, and runs the listed scenarios that only a run can describe. */
int bugs_prepare(struct known *known, struct rdma_stack *stack, struct error *error);
/* Marks the finding if it is a known bug. Runs the scenario of each one that fits, if need be. */
int bugs_recognise(struct known *known, struct rdma_stack *stack, const struct sighting *sighting,
		   struct finding *finding, struct error *error);
/* Does both for a whole verdict, and runs variants of @scenario to give the others their `bug`. */
int bugs_identify(struct known *known, struct rdma_stack *stack, const struct scenario *scenario,
		  struct verdict *verdict, struct error *error);
/* Copies @scenario without the triggers of its known findings. False if that is no new input. */
bool bugs_defuse(const struct known *known, const struct scenario *scenario,
		 const struct verdict *verdict, struct scenario *defused);
/*
 * Runs that copy, and adds to @verdict the bugs that a known one hid: by having the same symptom,
 * or by ending the run.
 */
int bugs_uncover(struct known *known, struct rdma_stack *stack, const struct scenario *scenario,
		 struct verdict *verdict, struct error *error);
