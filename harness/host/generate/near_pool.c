#include "host/generate/near_pool.h"

#include "host/generate/mutate.h"

/* Of the inputs that reach no new target, the first few are kept, and then one in this many. */
#define FIRST_KEPT 16
#define KEPT_EVERY 32
#define MOST_INPUTS 2048
/* An input's weight has halved after this many mutants. */
#define HALF_LIFE 32

struct near_input {
	struct scenario scenario;
	size_t weight, mutants;
};

void near_pool_offer(struct near_pool *pool, const struct scenario *scenario,
		     enum nearness nearness, enum nearness fresh, micros cost)
{
	static const size_t worth[NEARNESSES] = {
		[NEAR_NOTHING] = 1, [NEAR_CALLER] = 2, [NEAR_FUNCTION] = 16, [NEAR_LINE] = 48
	};
	size_t earlier = pool->offers[nearness]++;

	if (pool->count == MOST_INPUTS || (!fresh && earlier >= FIRST_KEPT && earlier % KEPT_EVERY))
		return;
	*APPEND(pool->inputs, pool->count) = (struct near_input){
		.scenario = scenario_copy(scenario),
		.weight = worth[nearness] * MIN(worth[fresh], 4) *
			  (size_t)(SECONDS(100) / (cost + MILLISECONDS(30)) + 1),
	};
}

bool near_pool_draw(struct near_pool *pool, struct generator *generator, struct scenario *scenario)
{
	struct near_input *picked = NULL;
	size_t total = 0;

	for (size_t i = 0; i < pool->count; i++) {
		struct near_input *input = &pool->inputs[i];

		if (rng_pick(&generator->rng, &total,
			     input->weight * HALF_LIFE / (HALF_LIFE + input->mutants) + 1))
			picked = input;
	}
	if (!picked)
		return false;
	picked->mutants++;
	*scenario = scenario_copy(&picked->scenario);
	/* A costly call may be the very one that reaches the change. */
	if (scenario_can_run_warm(scenario))
		scenario_mutate(generator, scenario);
	else
		scenario_mutate_costly(generator, scenario);
	return true;
}
