/* Minimizes the corpus: moves aside each input that reaches no more than the smaller ones do. */
#pragma once

#include "host/state/campaign.h"

struct pruning {
	/* An input that could not be judged is kept, and counts in both @kept and @unjudged. */
	size_t kept, unjudged, set_aside;
};

int prune_corpus(struct campaign *campaign, struct pruning *result, struct error *error);
