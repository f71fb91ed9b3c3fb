/* The two machines of a check. */
#pragma once

#include "host/runner/machine.h"
#include "host/state/campaign.h"
#include "triage/bugs/compare.h"

struct pair {
	/* This member must be first: the callback casts it to the pair. */
	struct place_listener listener;
	struct campaign *campaign;
	struct machine base, patched;
	/* The shipped bugs, which tell whether two findings are one bug. */
	struct known known;
};

#define auto_pair AUTO(pair_free) struct pair

/* Starts no guest. What the patched machine reaches counts for the campaign. */
int pair_prepare(struct pair *pair, struct campaign *campaign, struct error *error);
/* Stores a finding that only the base has. */
int pair_store_fixed(struct pair *pair, const struct comparison *comparison, struct error *error);
/* Records what the change has done to the finding, and how that was shown. */
void comparison_record(const struct comparison *comparison, const char *change);
void pair_free(struct pair *pair);
