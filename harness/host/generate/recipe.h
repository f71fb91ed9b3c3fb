/* Recipes: the orders of calls that a protocol prescribes, which chance alone would not find. */
#pragma once

#include "base/rng.h"
#include "base/text.h"
#include "scenario/scenario.h"

struct recipe {
	const char *name;
	const struct family *family;
	unsigned int weight;
	/* Writes a whole scenario as text, varied by @rng. */
	void (*write)(struct rng *rng, struct text *out);
};

/* Followed by the body of the recipe's write function. */
#define RECIPE(recipe_name, recipe_weight)                                                        \
	static void write_##recipe_name(struct rng *rng, struct text *out);                       \
	static const struct recipe recipe_##recipe_name = { #recipe_name, &OP_FAMILY,             \
							    recipe_weight, write_##recipe_name }; \
	REGISTER(rxefuzz_recipes, struct recipe, recipe_##recipe_name);                           \
	static void write_##recipe_name(struct rng *rng MAYBE_UNUSED, struct text *out)

/* One of the strings, at random. Repeat one to favour it. */
#define ONE_OF(rng, ...)                                              \
	({                                                            \
		static const char *const choices[] = { __VA_ARGS__ }; \
		choices[rng_below(rng, ARRAY_SIZE(choices))];         \
	})

DECLARE_TABLE(rxefuzz_recipes, struct recipe);
