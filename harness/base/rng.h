/* A seeded source of random choices. */
#pragma once

#include "base/hash.h"

/* Start as { .seed = ... }. */
struct rng {
	uint64_t seed;
	uint64_t drawn;
};

static inline uint64_t rng_next(struct rng *rng)
{
	return hash_number(rng->seed, rng->drawn++);
}

/* From 0 to @bound - 1; 0 if @bound is 0. */
static inline size_t rng_below(struct rng *rng, size_t bound)
{
	return bound ? rng_next(rng) % bound : 0;
}

static inline bool rng_percent(struct rng *rng, unsigned int percent)
{
	return rng_below(rng, 100) < percent;
}

/* Weighted sampling: call once per candidate, and pick the last one for which it returns true. */
static inline bool rng_pick(struct rng *rng, size_t *total_weight, size_t weight)
{
	*total_weight += weight;
	return weight && rng_below(rng, *total_weight) < weight;
}
