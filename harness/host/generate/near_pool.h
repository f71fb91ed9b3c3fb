/* The inputs that came near a change. The nearer and the cheaper, the more often one is mutated. */
#pragma once

#include "base/deadline.h"
#include "host/generate/generate.h"
#include "wire/place.h"

/* Starts as { 0 }. */
struct near_pool {
	struct near_input *inputs;
	size_t count, offers[NEARNESSES];
};

/* @fresh is the nearest target that no earlier input had reached. */
void near_pool_offer(struct near_pool *pool, const struct scenario *scenario,
		     enum nearness nearness, enum nearness fresh, micros cost);
/* Gives a mutant. False if the pool is empty. */
bool near_pool_draw(struct near_pool *pool, struct generator *generator, struct scenario *scenario);
