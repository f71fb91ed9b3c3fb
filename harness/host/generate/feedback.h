/* Turns an iteration's report into features for the engine and fault sites for the generator. */
#pragma once

#include "host/generate/sites.h"
#include "host/state/campaign.h"
#include "triage/judge/runner.h"

/* Sets the FEATURE_COUNT @counters from coverage, op states and results, and fault sites. */
void feedback_count(const struct scenario *scenario, const struct verdict *verdict,
		    uint8_t *counters);
/* Marks the features as seen by the campaign. Returns true if any of them was new. */
bool feedback_is_new(struct campaign *campaign, const uint8_t *counters);
void feedback_learn_sites(const struct scenario *scenario, const struct verdict *verdict,
			  struct site_map *sites);
