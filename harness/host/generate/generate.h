/* Makes calls and scenarios at random, from what the op table says that each op needs. */
#pragma once

#include "base/rng.h"
#include "host/generate/sites.h"
#include "scenario/scenario.h"

struct generator {
	struct rng rng;
	/* Comma-separated families to keep to; NULL for all. */
	const char *focus;
	/* Comma-separated ops never to use; may be NULL. */
	const char *without;
	/* What the guest offers: a mask of enum capability. */
	uint32_t capabilities;
	bool no_faults;
	/* Write only what a warm process can run. */
	bool thrifty;
	/* Aims faults; may be NULL. */
	const struct site_map *sites;
};

bool generator_allows(const struct generator *generator, const struct op *op);
int64_t generate_value(struct rng *rng, const struct arg *arg);
/* Inserts some call at @at, after any that it needs first. */
bool generate_call(struct generator *generator, struct scenario *scenario, size_t at);
/* Inserts the calls of some recipe at @at. */
bool generate_recipe(struct generator *generator, struct scenario *scenario, size_t at);
/* Decides anew how the scenario starts: warm, cold, or by loading a library. */
void generate_lead(struct generator *generator, struct scenario *scenario);
/* Adds a fault to one of the calls, at a site that has seldom been failed. */
bool generate_fault(struct generator *generator, struct scenario *scenario);
