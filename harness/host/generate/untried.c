#include "host/generate/untried.h"

#include <limits.h>

#include "host/generate/faults.h"
#include "host/generate/mutate.h"
#include "scenario/capability.h"

/* There are thousands of combinations, so one input tries several. */
#define MOST_CHANGES 4
#define RECIPES_DRAWN 12
/* Of each number. */
#define VALUES_DRAWN 3
/* A change to the world often matters only if it comes while the last is being dealt with. */
#define TWICE_PERCENT 40

/* Either a new value for an argument of the call at @at, or a new call there. */
struct change {
	size_t at, op, arg;
	int64_t value;
};

struct search {
	struct generator *generator;
	const struct novelty *novelty;
	const struct scenario *scenario;
	struct change best;
	unsigned int fewest_runs;
	size_t ties;
};

static void consider(struct search *search, unsigned int runs, struct change change)
{
	if (runs > search->fewest_runs)
		return;
	if (runs < search->fewest_runs)
		search->ties = 0;
	search->fewest_runs = runs;
	if (rng_pick(&search->generator->rng, &search->ties, 1))
		search->best = change;
}

static void consider_value(struct search *search, size_t at, size_t index, int64_t value)
{
	size_t op = search->scenario->calls[at].op;

	if (value != op_at(op)->args[index].initial)
		consider(search, novelty_runs_with_value(search->novelty, op, index, value),
			 (struct change){ at, op, index, value });
}

static void consider_names(struct search *search, size_t at, size_t index, const struct arg *arg)
{
	for (const struct constant *each = arg->constants; each && each->name; each++) {
		if (arg->type == ARG_CHOICE)
			consider_value(search, at, index, each->value);
		else if (arg->type == ARG_FLAGS && __builtin_popcountll((uint64_t)each->value) == 1)
			consider_value(search, at, index, arg->initial ^ each->value);
	}
}

static void consider_numbers(struct search *search, size_t at, size_t index, const struct arg *arg)
{
	if (arg->is_wait || (arg->type != ARG_INT && arg->type != ARG_RANGE))
		return;
	for (int drawn = 0; drawn < VALUES_DRAWN; drawn++)
		consider_value(search, at, index, generate_value(&search->generator->rng, arg));
}

static bool may_insert(const struct generator *generator, const struct op *op)
{
	return generator_allows(generator, op) && family_is_listed(op->family, generator->focus) &&
	       !(generator->warm_only && generator_finds_costly(generator, op));
}

/* Considers a call after the one at @at, on @handle, which that one has made or used. */
static void consider_sequels(struct search *search, size_t at, const struct model *model,
			     int64_t handle)
{
	for (size_t op = 0; op < op_count(); op++)
		if (model_suits(&model->objects[handle], op_at(op)->args) &&
		    may_insert(search->generator, op_at(op)))
			consider(search,
				 novelty_runs_after_use(search->novelty, op,
							&search->scenario->calls[at]),
				 (struct change){ at + 1, op, 0, handle });
}

static void consider_world(struct search *search, size_t at, const struct model *model,
			   int64_t handle)
{
	for (size_t op = 0; model->objects[handle].kind && op < op_count(); op++)
		if (op_changes_all(op_at(op)) && may_insert(search->generator, op_at(op)))
			consider(search,
				 novelty_runs_beside(search->novelty, op,
						     &search->scenario->calls[handle],
						     &model->objects[handle]),
				 (struct change){ at + 1, op, 0, NO_HANDLE });
}

static void change_value(struct search *search, struct scenario *scenario, bool to_name)
{
	for (size_t at = 0; at < scenario->count; at++) {
		const struct arg *args = call_op(&scenario->calls[at])->args;

		for (size_t index = 0; args[index].name; index++)
			(to_name ? consider_names : consider_numbers)(search, at, index,
								      &args[index]);
	}
	if (search->ties)
		scenario->calls[search->best.at].args[search->best.arg] = search->best.value;
}

static void add_call(struct search *search, struct scenario *scenario, bool changes_all)
{
	auto_model model = model_empty(scenario->count);
	const struct change *best = &search->best;

	for (size_t at = 0; at < scenario->count; at++) {
		const int64_t handles[] = { (int64_t)at, call_handle(&scenario->calls[at], 0) };

		model_apply(&model, &scenario->calls[at], at);
		for (size_t i = 0; i < ARRAY_SIZE(handles) && handles[i] != NO_HANDLE; i++)
			(changes_all ? consider_world : consider_sequels)(search, at, &model,
									  handles[i]);
	}
	if (search->ties &&
	    generate_op(search->generator, scenario, best->at, best->op, best->value) &&
	    changes_all && rng_percent(&search->generator->rng, TWICE_PERCENT)) {
		struct call again = scenario->calls[best->at];

		scenario_insert(scenario, best->at + 1, &again);
		scenario_hold_kernel_work(search->generator, scenario, best->at);
	}
}

/* The clean-up releases in a safe order. This one comes first, whatever still refers to it. */
static void release_out_of_order(struct search *search, struct scenario *scenario)
{
	auto_model model = model_before(scenario, scenario->count);
	struct call release;

	for (size_t maker = 0; maker < scenario->count; maker++) {
		if (!model.objects[maker].kind ||
		    !scenario_release_call(scenario, maker, &release) ||
		    !may_insert(search->generator, call_op(&release)) ||
		    (call_op(&release)->in_use == IN_USE_ORPHANS && search->generator->warm_only))
			continue;
		for (size_t at = maker + 1; at < scenario->count; at++)
			if (call_uses(&scenario->calls[at], maker))
				consider(search,
					 novelty_runs_of_release(search->novelty, release.op,
								 &scenario->calls[at]),
					 (struct change){ at + 1, release.op, 0, (int64_t)maker });
	}
	if (!search->ties || !scenario_release_call(scenario, (size_t)search->best.value, &release))
		return;
	scenario_insert(scenario,
			search->best.at + rng_below(&search->generator->rng,
						    scenario->count - search->best.at + 1),
			&release);
}

/* @sort is a percentile that picks the sort of change. Returns how much the change has run. */
static unsigned int make_change(struct generator *generator, const struct novelty *novelty,
				struct scenario *scenario, size_t sort)
{
	struct search search = { generator, novelty, scenario, .fewest_runs = UINT_MAX };

	if (sort < 45)
		change_value(&search, scenario, sort < 27);
	else if (sort < 57)
		release_out_of_order(&search, scenario);
	else
		add_call(&search, scenario, sort >= 88);
	return search.fewest_runs;
}

static void make_changes(struct generator *generator, const struct novelty *novelty,
			 struct scenario *scenario, size_t count)
{
	while (count--)
		make_change(generator, novelty, scenario, rng_below(&generator->rng, 100));
	scenario_tame(generator, scenario);
}

/* A fault could hide the changes. Only a built kernel has walks that make up for leaving it out. */
static bool goes_without_faults(struct generator *generator)
{
	return (generator->capabilities & CAN_FAIL_KALLOC) && rng_percent(&generator->rng, 60);
}

/* Rare ops are in few recipes, so several are drawn, until one has room for a change that is new.
 */
struct scenario scenario_from_untried(struct generator *generator, const struct novelty *novelty)
{
	size_t sort = rng_below(&generator->rng, 100);
	unsigned int fewest_runs = UINT_MAX;
	struct scenario best = { 0 };

	for (int drawn = 0; drawn < RECIPES_DRAWN && fewest_runs; drawn++) {
		struct scenario other = scenario_from_recipe(generator, drawn % 2);
		unsigned int runs = make_change(generator, novelty, &other, sort);
		bool is_better = !drawn || runs < fewest_runs;

		scenario_free(is_better ? &best : &other);
		if (is_better) {
			best = other;
			fewest_runs = runs;
		}
	}
	if (rng_percent(&generator->rng, 50) && !goes_without_faults(generator))
		generate_fault(generator, &best);
	make_changes(generator, novelty, &best, rng_below(&generator->rng, 2));
	return best;
}

void scenario_add_untried(struct generator *generator, const struct novelty *novelty,
			  struct scenario *scenario)
{
	if (goes_without_faults(generator))
		for (size_t i = 0; i < scenario->count; i++)
			scenario->calls[i].fault_count = 0;
	scenario_make_cheaper(generator, scenario);
	make_changes(generator, novelty, scenario, 1 + rng_below(&generator->rng, MOST_CHANGES));
}
