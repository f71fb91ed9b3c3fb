/* Corpus minimization: sets aside the inputs that reach nothing which smaller ones do not. */
#pragma once

#include "host/state/campaign.h"

struct pruning {
	/* Those that could not be judged are kept, and are counted in both. */
	size_t kept, unjudged, set_aside;
};

int prune_corpus(struct campaign *campaign, struct pruning *result, struct error *error);
