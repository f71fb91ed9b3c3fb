#include "host/generate/near_sweep.h"

#include <errno.h>

#include "base/names.h"
#include "host/generate/mutate.h"
#include "scenario/capability.h"
#include "wire/stack_text.h"

/* In place of a fault's kind: the input is cut short after each call in turn. */
#define CUTS FAULT_KINDS
/* Calls of one op with different numbers of points took different paths. */
#define MOST_PATHS 4
#define MOST_INPUTS_CUT 12
/* The third is like the first, which can step over a point because a call's count varies. */
#define PASSES 3
#define PASSES_OF_CUTS 2
/* A count varies by up to one in this many on the same path. */
#define NOISE 20
/* A pass is over when this many faults in a row have found no point to fire at. */
#define MOST_MISSES 3
/*
 * A call with this many points in the kernel seldom gets a second pass. Its numbers drift, so the
 * later points of each function that is met are also failed by their site, up to the third.
 */
#define LONG_CALL 50
#define MOST_IN_SITE 3
#define NO_SWEEP SIZE_MAX

struct near_sweep {
	struct scenario scenario;
	size_t call;
	unsigned int kind;
	enum nearness nearness;
	/* The second pass has sticky faults, or lets the kernel's work run before a cut. */
	uint32_t steps, taken;
	unsigned int misses;
	/* The call got over the last fault, so that fault comes again at once, and sticky. */
	bool was_survived;
	/* The functions that have been met, and which point of the last is next; 0 if none is. */
	struct names sites;
	uint32_t next_in_site;
	/* How many sweeps of this op and kind came before. */
	unsigned int earlier;
	/* The last of them, whose first pass must end first: they share their first points. */
	size_t follows;
	micros spent;
};

static bool is_same_path(const struct near_sweep *sweep, const struct near_sweep *other)
{
	uint32_t noise = sweep->kind == CUTS ? 0 : sweep->steps / NOISE;

	return MAX(sweep->steps, other->steps) - MIN(sweep->steps, other->steps) <= noise;
}

static void begin(struct near_sweeps *sweeps, const struct scenario *scenario,
		  struct near_sweep sweep)
{
	uint16_t op = scenario->calls[sweep.call].op;

	sweep.follows = NO_SWEEP;
	for (size_t i = 0; i < sweeps->count; i++) {
		const struct near_sweep *other = &sweeps->at[i];

		if (other->kind != sweep.kind || other->nearness < sweep.nearness ||
		    (sweep.kind != CUTS && other->scenario.calls[other->call].op != op) ||
		    scenario_can_run_warm(&other->scenario) < scenario_can_run_warm(scenario))
			continue;
		if (is_same_path(&sweep, other) ||
		    ++sweep.earlier == (sweep.kind == CUTS ? MOST_INPUTS_CUT : MOST_PATHS))
			return;
		if (sweep.kind != CUTS)
			sweep.follows = i;
	}
	sweep.scenario = scenario_copy(scenario);
	*APPEND(sweeps->at, sweeps->count) = sweep;
}

static uint32_t count_points(const struct report *report, size_t call, enum fault_kind kind)
{
	uint32_t count = 0;

	for (size_t i = 0; i < report->head.point_count; i++)
		count += report->points[i].call == call && report->points[i].kind == kind;
	return count;
}

/* The work that a call queues may run only during the next, which waits for it. */
static enum nearness nearness_of_call(const struct scenario *scenario, const struct report *report,
				      size_t call, enum fault_kind kind)
{
	bool counts_next = kind == FAULT_KWORK && call + 1 < scenario->count;

	return MAX(report->calls[call].nearness,
		   counts_next ? report->calls[call + 1].nearness : 0);
}

void near_sweeps_offer(struct near_sweeps *sweeps, const struct scenario *scenario,
		       const struct report *report, enum nearness nearness)
{
	if (scenario_has_faults(scenario))
		return;
	for (size_t call = 0; call < scenario->count; call++) {
		if (call_op(&scenario->calls[call])->flags & OP_NO_FAULTS)
			continue;
		for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
			struct near_sweep sweep = {
				.call = call,
				.kind = kind,
				.nearness = sweeps->is_of_library ?
						    nearness :
						    nearness_of_call(scenario, report, call, kind),
			};

			sweep.steps = sweep.nearness ? count_points(report, call, kind) : 0;
			if (sweep.steps && !fault_types[kind].targets && !fault_types[kind].stops)
				begin(sweeps, scenario, sweep);
		}
	}
	if (nearness >= NEAR_FUNCTION && scenario->count > 2)
		begin(sweeps, scenario,
		      (struct near_sweep){ .kind = CUTS,
					   .nearness = nearness,
					   .steps = (uint32_t)scenario->count - 2 });
}

static bool is_of_kernel(const struct near_sweep *sweep)
{
	return sweep->kind != CUTS && fault_types[sweep->kind].kernel_function;
}

/* A sweep's time counts for more, and so it gets less, the less it promises. */
static micros weighed_time(const struct near_sweeps *sweeps, const struct near_sweep *sweep)
{
	micros time = (sweep->spent + MILLISECONDS(20)) * (sweep->earlier + 1);

	if (sweep->kind == CUTS)
		time *= 2;
	else if (is_of_kernel(sweep) == sweeps->is_of_library)
		time *= 16;
	if (sweep->nearness == NEAR_CALLER)
		time *= 16;
	return sweep->was_survived ? time : time << 2 * (sweep->taken / sweep->steps);
}

static bool is_due(const struct near_sweeps *sweeps, const struct near_sweep *sweep)
{
	const struct near_sweep *earlier =
		sweep->follows == NO_SWEEP ? NULL : &sweeps->at[sweep->follows];

	return sweep->taken < (sweep->kind == CUTS ? PASSES_OF_CUTS : PASSES) * sweep->steps &&
	       (!earlier || earlier->taken >= earlier->steps);
}

static struct scenario take_step(struct near_sweep *sweep, const struct generator *generator)
{
	struct scenario scenario = scenario_copy(&sweep->scenario);
	struct call *call = &scenario.calls[sweep->call];
	bool is_second_pass = sweep->was_survived || sweep->taken / sweep->steps == 1;
	uint32_t step = (sweep->was_survived ? sweep->taken - 1 : sweep->taken++) % sweep->steps;

	sweep->was_survived = false;
	if (sweep->kind == CUTS) {
		scenario.count = step + 2;
		if (!is_second_pass)
			scenario_hold_kernel_work(generator, &scenario, 1);
		return scenario;
	}
	call->faults[call->fault_count++] = (struct fault){
		.kind = (uint8_t)sweep->kind,
		.target = step + 1,
		.sticky = is_second_pass,
		.error = fault_types[sweep->kind].takes_errno ? ENOMEM : 0,
	};
	return scenario;
}

static struct scenario take_step_in_site(struct near_sweep *sweep)
{
	struct scenario scenario = scenario_copy(&sweep->scenario);
	struct call *call = &scenario.calls[sweep->call];
	struct fault *fault = &call->faults[call->fault_count++];

	*fault = (struct fault){ .kind = (uint8_t)sweep->kind, .target = sweep->next_in_site };
	fault_set_site(fault, sweep->sites.at[sweep->sites.count - 1]);
	sweep->next_in_site = 0;
	return scenario;
}

bool near_sweeps_next(struct near_sweeps *sweeps, const struct generator *generator,
		      struct scenario *scenario)
{
	struct near_sweep *best = NULL;

	for (size_t i = 0; i < sweeps->count; i++) {
		struct near_sweep *sweep = &sweeps->at[i];

		if (is_due(sweeps, sweep) &&
		    (!best || weighed_time(sweeps, sweep) < weighed_time(sweeps, best)))
			best = sweep;
	}
	if (!best)
		return false;
	sweeps->last = (size_t)(best - sweeps->at);
	*scenario = best->next_in_site && (generator->capabilities & CAN_FAIL_KALLOC_BY_SITE) ?
			    take_step_in_site(best) :
			    take_step(best, generator);
	return true;
}

static void note_site(struct near_sweep *sweep, const struct fired_fault *fired)
{
	struct fault named = { 0 };

	if (!fault_set_site(&named, site_innermost(fired->stack).text) ||
	    names_contain(&sweep->sites, named.site))
		return;
	names_add(&sweep->sites, named.site);
	sweep->next_in_site = 2;
}

void near_sweeps_note_result(struct near_sweeps *sweeps, const struct scenario *scenario,
			     const struct report *report)
{
	struct near_sweep *sweep = &sweeps->at[sweeps->last];

	/* The trigger of a known bug may have been taken out. */
	if (sweep->call >= scenario->count || !scenario->calls[sweep->call].fault_count)
		return;

	const struct fault *fault = scenario->calls[sweep->call].faults;
	const struct call_result *result = &report->calls[sweep->call];
	bool has_missed = !result->fired && report->head.ending == ENDING_DONE;

	if (*fault->site) {
		if (!has_missed && fault->target < MOST_IN_SITE)
			sweep->next_in_site = fault->target + 1;
		return;
	}
	if (is_of_kernel(sweep) && sweep->steps >= LONG_CALL && report->head.fired_count)
		note_site(sweep, report->fired);
	sweep->was_survived = sweep->kind == FAULT_KALLOC && result->fired &&
			      result->status == CALL_OK && !fault->sticky;
	sweep->misses = has_missed ? sweep->misses + 1 : 0;
	if (sweep->misses == MOST_MISSES) {
		sweep->taken += (sweep->steps - sweep->taken % sweep->steps) % sweep->steps;
		sweep->misses = 0;
	}
}

void near_sweeps_charge(struct near_sweeps *sweeps, micros cost)
{
	sweeps->at[sweeps->last].spent += cost;
}
