/* Whole scenarios for the engines: new ones, and changed ones whose handles stay valid. */
#pragma once

#include "host/generate/generate.h"

/* Long inputs cost more than they find. */
#define MOST_FUZZED_CALLS 96

struct scenario scenario_generate(struct generator *generator);
void scenario_mutate(struct generator *generator, struct scenario *scenario);
/* Weaves the calls of @other into @scenario. */
void scenario_cross(struct generator *generator, struct scenario *scenario,
		    const struct scenario *other);
/* Removes what @generator would never have written: forget, waits, faults that cannot fire. */
void scenario_tame(const struct generator *generator, struct scenario *scenario);
