#include "host/generate/mutate.h"

#include "host/generate/edges.h"
#include "host/generate/faults.h"
#include "host/generate/model.h"

static size_t body_start(const struct scenario *scenario)
{
	return scenario->count && (call_op(&scenario->calls[0])->flags & OP_LEADS);
}

/*
 * Picks a position between two calls. Later ones are more likely, because more objects are alive
 * there and fewer calls are disturbed.
 */
static size_t pick_gap(struct generator *generator, const struct scenario *scenario)
{
	size_t start = body_start(scenario), gaps = scenario->count - start + 1;
	size_t first = rng_below(&generator->rng, gaps), second = rng_below(&generator->rng, gaps);

	return start + MAX(first, second);
}

static struct call *pick_call(struct generator *generator, const struct scenario *scenario)
{
	size_t start = body_start(scenario);

	if (start == scenario->count)
		return NULL;
	return &scenario->calls[start + rng_below(&generator->rng, scenario->count - start)];
}

static bool insert_call(struct generator *generator, struct scenario *scenario)
{
	return generate_call(generator, scenario, pick_gap(generator, scenario));
}

/* Follows one call with another on the same object. */
static bool insert_sequel(struct generator *generator, struct scenario *scenario)
{
	const struct call *call = pick_call(generator, scenario);

	if (!call)
		return false;

	size_t at = (size_t)(call - scenario->calls);
	int64_t handle = op_gives_handle(call_op(call)) && rng_percent(&generator->rng, 70) ?
				 (int64_t)at :
				 call_handle(call, 0);

	return handle != NO_HANDLE && generate_call_on(generator, scenario, at + 1, (size_t)handle);
}

static bool move_to_edge(struct generator *generator, struct scenario *scenario)
{
	for (int try = 0; try < 8; try++) {
		struct call *call = pick_call(generator, scenario);

		if (call && edges_move_to(&generator->rng, scenario, call))
			return true;
	}
	return false;
}

static bool insert_recipe(struct generator *generator, struct scenario *scenario)
{
	return generate_recipe(generator, scenario, pick_gap(generator, scenario));
}

static bool remove_call(struct generator *generator, struct scenario *scenario)
{
	const struct call *call = pick_call(generator, scenario);

	if (call)
		scenario_remove(scenario, (size_t)(call - scenario->calls), 1);
	return call;
}

/* Truncates the scenario, so that the clean-up meets operations in progress. */
static bool cut_tail(struct generator *generator, struct scenario *scenario)
{
	scenario->count = pick_gap(generator, scenario);
	return true;
}

/* Releases one object early, such as one side of a connection, while the other calls go on. */
static bool release_early(struct generator *generator, struct scenario *scenario)
{
	size_t at = pick_gap(generator, scenario);
	auto_model model = model_before(scenario, at);
	int64_t handle =
		model_pick(&model, &generator->rng, &(struct arg){ .released = true }, NO_HANDLE);
	struct call release;

	if (handle == NO_HANDLE || !scenario_release_call(scenario, (size_t)handle, &release))
		return false;
	scenario_insert(scenario, at, &release);
	for (size_t i = (size_t)handle + 1; i < at; i++) {
		const struct call *call = &scenario->calls[i];

		if ((call_op(call)->flags & OP_ATTACHES) && call->args[0] == handle &&
		    rng_percent(&generator->rng, 80) &&
		    scenario_release_call(scenario, i, &release))
			scenario_insert(scenario, at, &release);
	}
	return true;
}

static bool repeat_call(struct generator *generator, struct scenario *scenario)
{
	const struct call *call = pick_call(generator, scenario);

	if (!call)
		return false;

	size_t after = (size_t)(call - scenario->calls) + 1;
	struct call again = *call;

	again.fault_count = 0;
	if (rng_percent(&generator->rng, 50))
		after += rng_below(&generator->rng, scenario->count - after + 1);
	scenario_insert(scenario, after, &again);
	return true;
}

static bool move_call(struct generator *generator, struct scenario *scenario)
{
	const struct call *call = pick_call(generator, scenario);
	bool earlier = rng_percent(&generator->rng, 50);

	if (!call)
		return false;

	size_t from = (size_t)(call - scenario->calls), at = from;

	for (size_t steps = 1 + rng_below(&generator->rng, 6); steps; steps--) {
		if ((earlier && at == body_start(scenario)) ||
		    !scenario_swap(scenario, at - earlier))
			break;
		at = earlier ? at - 1 : at + 1;
	}
	return at != from;
}

static bool change_arg(struct generator *generator, struct scenario *scenario)
{
	struct call *call = pick_call(generator, scenario);

	if (!call || !call_op(call)->args[0].name)
		return false;

	size_t index = rng_below(&generator->rng, op_arg_count(call_op(call)));
	const struct arg *arg = &call_op(call)->args[index];
	int64_t old = call->args[index];

	if (arg->type != ARG_HANDLE) {
		call->args[index] = generate_value(&generator->rng, arg);
		return call->args[index] != old;
	}

	auto_model model = model_before(scenario, (size_t)(call - scenario->calls));
	int64_t root = index && call_handle(call, 0) != NO_HANDLE ?
			       (int64_t)model.objects[call->args[0]].root :
			       NO_HANDLE;
	int64_t handle = model_pick(&model, &generator->rng, arg, root);

	if (arg->optional && handle == old)
		handle = NO_HANDLE;
	if (handle != NO_HANDLE || arg->optional)
		call->args[index] = handle;
	return call->args[index] != old;
}

static bool remove_fault(struct generator *generator, struct scenario *scenario)
{
	struct call *picked = NULL;
	size_t total = 0;

	for (size_t i = 0; i < scenario->count; i++)
		if (rng_pick(&generator->rng, &total, scenario->calls[i].fault_count))
			picked = &scenario->calls[i];
	if (picked)
		call_remove_fault(picked, rng_below(&generator->rng, picked->fault_count));
	return picked;
}

static bool move_fault(struct generator *generator, struct scenario *scenario)
{
	return remove_fault(generator, scenario) && generate_fault(generator, scenario);
}

static bool change_lead(struct generator *generator, struct scenario *scenario)
{
	generate_lead(generator, scenario);
	return true;
}

static const struct mutation {
	bool (*apply)(struct generator *generator, struct scenario *scenario);
	unsigned int weight;
} mutations[] = {
	{ insert_call, 16 },	{ insert_sequel, 16 }, { move_to_edge, 6 }, { change_arg, 18 },
	{ generate_fault, 10 }, { move_fault, 10 },    { remove_fault, 8 }, { release_early, 7 },
	{ remove_call, 6 },	{ move_call, 6 },      { repeat_call, 5 },  { cut_tail, 3 },
	{ insert_recipe, 3 },	{ change_lead, 2 },
};

static void mutate_once(struct generator *generator, struct scenario *scenario)
{
	for (int try = 0; try < 16; try++) {
		const struct mutation *picked = mutations;
		size_t total = 0;

		for (size_t i = 0; i < ARRAY_SIZE(mutations); i++)
			if (rng_pick(&generator->rng, &total, mutations[i].weight))
				picked = &mutations[i];
		if (picked->apply(generator, scenario))
			return;
	}
}

static void tame_call(const struct generator *generator, struct call *call)
{
	const struct arg *args = call_op(call)->args;

	call->name[0] = '\0';
	for (size_t i = 0; args[i].name; i++)
		if (args[i].is_wait)
			call->args[i] = 0;
	for (size_t i = call->fault_count; i-- > 0;)
		if (generator->no_faults ||
		    (fault_requires(&call->faults[i]) & ~generator->capabilities))
			call_remove_fault(call, i);
}

void scenario_tame(const struct generator *generator, struct scenario *scenario)
{
	auto_free bool *gone = xcalloc(scenario->count, sizeof(*gone));

	scenario->count = MIN(scenario->count, MOST_FUZZED_CALLS);
	for (size_t i = 0; i < scenario->count; i++) {
		gone[i] = !generator_allows(generator, call_op(&scenario->calls[i]));
		tame_call(generator, &scenario->calls[i]);
	}
	scenario_remove_marked(scenario, gone);
	scenario_number_lines(scenario);
}

static bool orphans_objects(const struct scenario *scenario, size_t at)
{
	const struct call *call = &scenario->calls[at];

	if (call_op(call)->in_use != IN_USE_ORPHANS)
		return false;

	auto_model model = model_before(scenario, at);

	for (size_t i = 0; i < at; i++)
		if (model.objects[i].kind && call_uses(&scenario->calls[i], (size_t)call->args[0]))
			return true;
	return false;
}

bool generator_finds_costly(const struct generator *generator, const struct op *op)
{
	return (op->flags & (OP_FRESH | OP_DISTURBS | OP_REVOKES)) &&
	       !(generator->focus && family_is_listed(op->family, generator->focus));
}

/* A costly call takes as long as dozens of iterations, so most of them are removed. */
static void thin_costly_calls(struct generator *generator, struct scenario *scenario)
{
	if (!generator->warm_only && rng_percent(&generator->rng, 50))
		return;
	for (size_t i = scenario->count; i-- > body_start(scenario);)
		if (generator_finds_costly(generator, call_op(&scenario->calls[i])) ||
		    orphans_objects(scenario, i))
			scenario_remove(scenario, i, 1);
}

struct scenario scenario_generate(struct generator *generator)
{
	struct rng *rng = &generator->rng;
	struct scenario scenario = { 0 };

	if (!rng_percent(rng, 88) || !generate_recipe(generator, &scenario, 0))
		for (size_t calls = 3 + rng_below(rng, 16); calls; calls--)
			generate_call(generator, &scenario, scenario.count);
	generate_lead(generator, &scenario);
	while (rng_percent(rng, 50))
		mutate_once(generator, &scenario);
	for (unsigned int chance = 72; rng_percent(rng, chance); chance = 20)
		generate_fault(generator, &scenario);
	thin_costly_calls(generator, &scenario);
	scenario_tame(generator, &scenario);
	return scenario;
}

struct scenario scenario_from_recipe(struct generator *generator, bool evenly)
{
	struct scenario scenario = { 0 };

	if (!(evenly ? generate_any_recipe(generator, &scenario) :
		       generate_recipe(generator, &scenario, 0)))
		return scenario_generate(generator);
	generate_lead(generator, &scenario);
	scenario_make_cheaper(generator, &scenario);
	scenario_tame(generator, &scenario);
	return scenario;
}

/* A fresh process is slow, so most mutants of an input that needs one get a new first line. */
static void warm_lead(struct generator *generator, struct scenario *scenario)
{
	if (!body_start(scenario) || !(call_op(&scenario->calls[0])->flags & OP_WARMS))
		if (generator->warm_only || rng_percent(&generator->rng, 70))
			generate_lead(generator, scenario);
}

void scenario_make_cheaper(struct generator *generator, struct scenario *scenario)
{
	warm_lead(generator, scenario);
	if (generator->warm_only)
		thin_costly_calls(generator, scenario);
}

static void mutate(struct generator *generator, struct scenario *scenario)
{
	warm_lead(generator, scenario);
	do
		mutate_once(generator, scenario);
	while (rng_percent(&generator->rng, 35));
}

void scenario_mutate(struct generator *generator, struct scenario *scenario)
{
	mutate(generator, scenario);
	thin_costly_calls(generator, scenario);
	scenario_tame(generator, scenario);
}

void scenario_mutate_costly(struct generator *generator, struct scenario *scenario)
{
	mutate(generator, scenario);
	scenario_tame(generator, scenario);
}

void scenario_cross(struct generator *generator, struct scenario *scenario,
		    const struct scenario *other)
{
	auto_scenario piece = scenario_copy(other);
	size_t boundary = scenario->count, start = body_start(scenario);

	scenario_remove(&piece, 0, body_start(&piece));
	scenario_splice(scenario, boundary, &piece);
	/* Interleave the appended calls with the original ones, keeping their order. */
	for (size_t i = boundary; i < scenario->count; i++) {
		size_t to = start + rng_below(&generator->rng, MIN(i - start + 1, 4));

		for (size_t at = i; at > to; at--)
			scenario_swap(scenario, at - 1);
		start = to + 1;
	}
	/* Changing arguments lets the calls of one parent use the other's objects. */
	while (rng_percent(&generator->rng, 60))
		change_arg(generator, scenario);
	thin_costly_calls(generator, scenario);
	scenario_tame(generator, scenario);
}

void scenario_hold_kernel_work(const struct generator *generator, struct scenario *scenario,
			       size_t at)
{
	struct call hold = call_new((size_t)op_find("hold_kernel_work"));

	if (scenario->count && generator_allows(generator, call_op(&hold)))
		scenario_insert(scenario, at, &hold);
}
