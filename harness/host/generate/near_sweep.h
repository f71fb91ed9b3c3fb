/*
 * Sweeps of the inputs that came near a change: each fault of a call that reached it, and the
 * clean-up after each call.
 */
#pragma once

#include "base/deadline.h"
#include "host/generate/generate.h"
#include "wire/place.h"
#include "wire/report.h"

/* Starts as { 0 }, apart from the first member. */
struct near_sweeps {
	/* The change is to rdma-core, whose breakpoints cannot tell which call came near. */
	bool is_of_library;
	/* Those that are finished stay, so that they are not begun again. */
	struct near_sweep *at;
	size_t count, last;
};

/* For a clean run that came this near. */
void near_sweeps_offer(struct near_sweeps *sweeps, const struct scenario *scenario,
		       const struct report *report, enum nearness nearness);
/* Gives the next step of the sweep whose turn it is. False if all are finished. */
bool near_sweeps_next(struct near_sweeps *sweeps, const struct generator *generator,
		      struct scenario *scenario);
/* Tells the sweep of the last step how that step went. */
void near_sweeps_note_result(struct near_sweeps *sweeps, const struct scenario *scenario,
			     const struct report *report);
/* Charges the time of the last step to its sweep. */
void near_sweeps_charge(struct near_sweeps *sweeps, micros cost);
