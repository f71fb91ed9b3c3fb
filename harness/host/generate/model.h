/* Which objects would be alive at a point of a scenario, and in what state, if no call failed. */
#pragma once

#include "base/rng.h"
#include "scenario/scenario.h"

struct modelled {
	/* NULL if the call makes nothing that is alive. */
	const struct kind *kind;
	uint32_t state;
	bool borrowed;
	/* The call that it all derives from. Objects of one root can be used together. */
	size_t root;
};

struct model {
	struct modelled *objects;
	size_t count;
};

#define auto_model AUTO(model_free) struct model

struct model model_empty(size_t calls);
void model_apply(struct model *model, const struct call *call, size_t index);
struct model model_before(const struct scenario *scenario, size_t at);
void model_free(struct model *model);
/* A live handle that suits @arg, from @root if there is one; or NO_HANDLE. */
int64_t model_pick(const struct model *model, struct rng *rng, const struct arg *arg, int64_t root);
