/* A worker's part in triage: it puts each candidate on a shelf, and goes on fuzzing. */
#pragma once

#include "host/state/campaign.h"
#include "triage/judge/runner.h"

#define EARLIER_INPUTS 32

struct intake {
	const struct campaign *campaign;
	const char *work;
	const struct guest *guest;
	/* Every id that has been met, with the sightings in `runs`. */
	struct findings met;
	/* A ring of the latest inputs that the guest has run. */
	struct scenario earlier[EARLIER_INPUTS];
	size_t earlier_count;
};

/* @guest is the one in which the worker meets its candidates. */
void intake_open(struct intake *intake, const struct campaign *campaign, const struct guest *guest);
void intake_free(struct intake *intake);
/* Fails only if the work folder cannot be written. */
int intake_take(struct intake *intake, const struct scenario *scenario,
		const struct verdict *verdict, struct error *error);
/* Call last for every input: what it left in the kernel may be needed for a later finding. */
void intake_remember(struct intake *intake, const struct scenario *scenario,
		     const struct verdict *verdict);
