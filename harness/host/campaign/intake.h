/* A worker's part in triage: it puts each candidate on a shelf, and goes on fuzzing. */
#pragma once

#include "host/state/campaign.h"
#include "triage/bugs/presence.h"
#include "triage/store/catalog.h"
#include "triage/store/earlier.h"

struct intake {
	const struct campaign *campaign;
	const struct guest *guest;
	struct known *known;
	struct catalog catalog;
	/* Every symptom that no finding has explained, with the sightings in `runs`. */
	struct findings met;
	struct earlier earlier;
};

/* @guest is the one in which the worker meets its candidates. */
void intake_open(struct intake *intake, const struct campaign *campaign, const struct guest *guest,
		 struct known *known);
void intake_free(struct intake *intake);
/* Marks the findings that seem to be known bugs. Fails only if the folder cannot be written. */
int intake_take(struct intake *intake, const struct scenario *scenario, struct verdict *verdict,
		struct error *error);
/* Call last for every input: what it left in the kernel may be needed for a later finding. */
void intake_remember(struct intake *intake, const struct scenario *scenario,
		     const struct verdict *verdict);
