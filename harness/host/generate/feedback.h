/* What an iteration teaches the engine and the generator. */
#pragma once

#include "host/generate/sites.h"
#include "host/state/campaign.h"
#include "triage/judge/runner.h"

/* Counts, in FEATURE_COUNT counters, kernel edges, op states and results, and fault sites. */
void feedback_count(const struct scenario *scenario, const struct verdict *verdict,
		    uint8_t *counters);
/* Enters the counters into the campaign's record. True if any was new to it. */
bool feedback_is_new(struct campaign *campaign, const uint8_t *counters);
void feedback_learn_sites(const struct scenario *scenario, const struct verdict *verdict,
			  struct site_map *sites);
