#include "host/generate/race.h"

#include "host/generate/model.h"
#include "scenario/capability.h"
#include "scenario/overlap.h"

#define TRIES 12
#define MOST_STOPS 2

static size_t count_stops(const struct scenario *scenario)
{
	size_t count = 0;

	for (const struct call *call = scenario->calls; call < scenario->calls + scenario->count;
	     call++)
		for (size_t i = 0; i < call->fault_count; i++)
			count += fault_types[call->faults[i].kind].stops;
	return count;
}

/* Whether the object @handle is one of the call's arguments, or was made with one of them. */
static bool is_near(const struct scenario *scenario, size_t call, size_t handle)
{
	const struct call *own = &scenario->calls[call];

	for (size_t i = 0; call_op(own)->args[i].name; i++)
		if (call_handle(own, i) != NO_HANDLE &&
		    ((size_t)own->args[i] == handle ||
		     call_uses(&scenario->calls[handle], (size_t)own->args[i])))
			return true;
	return scenario_depends(scenario, call, handle);
}

static bool touch_one_object(const struct scenario *scenario, size_t first, size_t second)
{
	const struct call *call = &scenario->calls[second];

	/* An administrator's call touches every object. */
	if (!call_op(call)->family->library)
		return true;
	for (size_t i = 0; call_op(call)->args[i].name; i++)
		if (call_handle(call, i) != NO_HANDLE &&
		    is_near(scenario, first, (size_t)call->args[i]))
			return true;
	return false;
}

/* Puts a later call, a new one, a release or a netlink dump after call @at, or leaves the next. */
static void place_rival(struct generator *generator, struct scenario *scenario, size_t at)
{
	struct rng *rng = &generator->rng;
	size_t way = rng_below(rng, 100), next = at + 1;

	if (way < 20 && next < scenario->count) {
		for (size_t from = next + rng_below(rng, scenario->count - next);
		     from > next && scenario_swap(scenario, from - 1);)
			from--;
	} else if (way < 40) {
		generate_call(generator, scenario, next);
	} else if (way < 65) {
		auto_model model = model_before(scenario, next);
		int64_t handle =
			model_pick(&model, rng, &(struct arg){ .released = true }, NO_HANDLE);
		struct call release;

		if (handle != NO_HANDLE &&
		    scenario_release_call(scenario, (size_t)handle, &release))
			scenario_insert(scenario, next, &release);
	} else if (way < 77) {
		struct call dump = call_new((size_t)op_find("rdma_resource_show"));

		dump.args[1] = generate_value(rng, &call_op(&dump)->args[1]);
		scenario_insert(scenario, next, &dump);
	}
}

static bool race_thread(struct generator *generator, struct scenario *scenario, size_t at)
{
	struct call thread = call_new((size_t)op_find("thread"));

	if (!generator_allows(generator, call_op(&thread)))
		return false;
	if (!call_is_threaded(scenario, at))
		scenario_insert(scenario, at++, &thread);
	place_rival(generator, scenario, at);
	/* The two ends of a connection share no handle, so some pairs are taken as they come. */
	return call_is_threaded(scenario, at) && overlap_end(scenario, at) > at + 1 &&
	       (touch_one_object(scenario, at, at + 1) || rng_percent(&generator->rng, 25));
}

/* With no further call, the worker races the release of all that the scenario holds. */
static void race_worker(struct generator *generator, struct scenario *scenario, size_t at)
{
	if (rng_percent(&generator->rng, 40))
		scenario->count = at + 1;
	else
		place_rival(generator, scenario, at);
}

bool generate_race(struct generator *generator, struct scenario *scenario)
{
	bool in_kernel = generator->capabilities & CAN_PREEMPT_KERNEL;
	enum fault_kind kind =
		in_kernel && rng_percent(&generator->rng, 45) ? FAULT_PREEMPT_WORK : FAULT_PREEMPT;
	/* The call's only rivals are then the kernel's work, timers and packets. */
	bool is_alone = in_kernel && rng_percent(&generator->rng, 25);

	for (int try = 0; try < TRIES && count_stops(scenario) < MOST_STOPS; try++) {
		auto_scenario raced = scenario_copy(scenario);
		size_t at;

		if (!generate_fault_of_kind(generator, &raced, kind, &at))
			return false;
		if (kind == FAULT_PREEMPT_WORK)
			race_worker(generator, &raced, at);
		else if (!is_alone && !race_thread(generator, &raced, at))
			continue;
		scenario_free(scenario);
		*scenario = scenario_copy(&raced);
		return true;
	}
	return false;
}
