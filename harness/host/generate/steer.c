#include "host/generate/steer.h"

#include "base/file.h"
#include "host/generate/mutate.h"
#include "host/generate/near_pool.h"
#include "host/generate/near_sweep.h"
#include "scenario/print.h"
#include "triage/store/corpus.h"

#define MOST_DRAWS 8
/* How many inputs are left for a replay on the base, once they are this near. */
#define MOST_LEFT(nearness) ((nearness) == NEAR_LINE ? 300U : 100U)

enum source {
	FROM_FIRST,
	FROM_SEEDS,
	FROM_SWEEPS,
	FROM_POOL,
	FROM_KNOWN,
	FROM_SEARCH,
	SOURCES,
};

/* Each source's share of the time, and how much of it the source is taken to have had at the start.
 */
static const struct {
	micros share, head_start;
} sources[SOURCES] = {
	[FROM_FIRST] = { 20, 0 },
	[FROM_SEEDS] = { 6, 1 },
	[FROM_SWEEPS] = { 10, 0 },
	[FROM_POOL] = { 6, MILLISECONDS(1000) },
	[FROM_KNOWN] = { 4, MILLISECONDS(300) },
	[FROM_SEARCH] = { 2, MILLISECONDS(1500) },
};

struct steering {
	struct campaign *campaign;
	const struct budget *budget;
	struct avoidance *avoidance;
	struct corpus first;
	/* The seeds that have yet to run, with the next one last. */
	struct scenario *seeds;
	size_t seed_count;
	/* For each known bug, whether its scenario has run, or is another worker's. */
	bool *is_done;
	/* How near a call of each op has come. */
	uint8_t op_nearness[MOST_OPS];
	struct near_sweeps sweeps;
	struct near_pool pool;
	micros spent[SOURCES], last_cost;
	/* Where the input that is running came from, and the one that was charged last. */
	enum source running, last;
};

static int dearest_first(const void *a, const void *b)
{
	const struct scenario *left = a, *right = b;

	return scenario_can_run_warm(left) - scenario_can_run_warm(right) ?:
		       (int)right->count - (int)left->count;
}

/* A process that is warm runs an input in a tenth of the time. */
static void make_plain_and_warm(struct scenario *seed)
{
	struct call warm_up = call_new((size_t)op_find("warm_up"));

	for (size_t i = 0; i < seed->count; i++)
		seed->calls[i].fault_count = 0;
	if (!(scenario_flags(seed) & OP_LEADS))
		scenario_insert(seed, 0, &warm_up);
}

static void load_seeds(struct steering *steering, size_t worker, size_t workers)
{
	AUTO(corpus_close) struct corpus seeds = { 0 };
	struct scenario seed = { 0 };

	corpus_list_seeds(SEEDS, &seeds.pending);
	corpus_list_seeds(SEEDS_OF_BUILT_KERNELS, &seeds.pending);
	corpus_list_seeds(SEEDS_OF_NEWER_STACKS, &seeds.pending);
	for (size_t i = 0; corpus_next(&seeds, &seed); i++, seed = (struct scenario){ 0 }) {
		make_plain_and_warm(&seed);
		if (i % workers == worker)
			*APPEND(steering->seeds, steering->seed_count) = seed;
		else
			scenario_free(&seed);
	}
	if (steering->seed_count)
		qsort(steering->seeds, steering->seed_count, sizeof(seed), dearest_first);
}

struct steering *steering_new(struct campaign *campaign, unsigned int number,
			      const struct budget *budget, struct avoidance *avoidance)
{
	const struct campaign_settings *settings = &campaign->settings;
	const struct known *known = budget->known;
	struct steering *steering = xcalloc(1, sizeof(*steering));
	size_t worker = number % settings->vms;

	*steering = (struct steering){
		.campaign = campaign,
		.budget = budget,
		.avoidance = avoidance,
		.is_done = xcalloc(known->bug_count + 1, sizeof(bool)),
		.sweeps.is_of_library = !settings_check_kernel(settings),
		.running = FROM_SEARCH,
	};
	if (!worker)
		corpus_queue(&steering->first, settings->work, FIRST_DIR);
	if (!settings->empty_corpus)
		load_seeds(steering, worker, settings->vms);
	for (size_t i = 0; i < known->bug_count; i++)
		steering->is_done[i] =
			i % settings->vms != worker || settings->empty_corpus ||
			known->bugs[i].needs_guard_heap > settings->guest.guard_heap ||
			known->bugs[i].needs_siw > settings->guest.siw;
	return steering;
}

/* How near the last call of the bug's trigger has come, in other inputs. */
static unsigned int nearness_of_bug(const struct steering *steering, const struct known_bug *bug)
{
	unsigned int nearness = NEAR_NOTHING;

	for (size_t i = 0; i < bug->trigger_count; i++)
		for (size_t op = 0; op < op_count(); op++)
			if (bug->triggers[i].steps[bug->triggers[i].count - 1].ops[op])
				nearness = MAX(nearness, steering->op_nearness[op % MOST_OPS]);
	return nearness;
}

static bool goes_before(const struct steering *steering, const struct known_bug *bug,
			const struct known_bug *other)
{
	if (known_bug_hangs(bug) != known_bug_hangs(other))
		return known_bug_hangs(other);
	return nearness_of_bug(steering, bug) > nearness_of_bug(steering, other);
}

static bool take_known(struct steering *steering, const struct generator *generator,
		       struct scenario *scenario)
{
	const struct known *known = steering->budget->known;
	const struct known_bug *best = NULL;

	for (size_t i = 0; i < known->bug_count; i++)
		if (!steering->is_done[i] &&
		    !(scenario_requires(&known->bugs[i].scenario) & ~generator->capabilities) &&
		    (!best || goes_before(steering, &known->bugs[i], best)))
			best = &known->bugs[i];
	if (best) {
		steering->is_done[best - known->bugs] = true;
		*scenario = scenario_copy(&best->scenario);
	}
	return best;
}

static bool take_seed(struct steering *steering, const struct generator *generator,
		      struct scenario *scenario)
{
	for (; steering->seed_count; scenario_free(scenario)) {
		*scenario = steering->seeds[--steering->seed_count];
		scenario_tame(generator, scenario);
		if (scenario->count > 1)
			return true;
	}
	return false;
}

static bool take_mutant(struct steering *steering, struct generator *generator,
			struct scenario *scenario)
{
	for (int draws = 0; draws < MOST_DRAWS; draws++, scenario_free(scenario))
		if (near_pool_draw(&steering->pool, generator, scenario) && scenario->count &&
		    !avoidance_bans(steering->avoidance, scenario, clock_now()))
			return true;
	return false;
}

static bool take_from(struct steering *steering, enum source source, struct generator *generator,
		      struct scenario *scenario)
{
	switch (source) {
	case FROM_FIRST:
		return corpus_next(&steering->first, scenario);
	case FROM_SEEDS:
		return take_seed(steering, generator, scenario);
	case FROM_SWEEPS:
		return !generator->no_faults &&
		       near_sweeps_next(&steering->sweeps, generator, scenario);
	case FROM_POOL:
		return take_mutant(steering, generator, scenario);
	case FROM_KNOWN:
		return take_known(steering, generator, scenario);
	default:
		return true;
	}
}

static micros turn_of(const struct steering *steering, enum source source)
{
	return (steering->spent[source] + sources[source].head_start) / sources[source].share;
}

bool steering_next(struct steering *steering, struct generator *generator,
		   struct scenario *scenario)
{
	unsigned int empty = 0;
	enum source next;

	do {
		next = FROM_SEARCH;
		for (enum source source = 0; source < SOURCES; source++)
			if (!(empty & BIT(source)) &&
			    turn_of(steering, source) < turn_of(steering, next))
				next = source;
		empty |= BIT(next);
	} while (!take_from(steering, next, generator, scenario));
	if (next == FROM_SWEEPS || next == FROM_POOL)
		budget_defuse_met(steering->budget, scenario);
	steering->running = next;
	return next != FROM_SEARCH;
}

void steering_charge(struct steering *steering, micros cost)
{
	steering->last = steering->running;
	steering->last_cost = cost;
	steering->running = FROM_SEARCH;
	steering->spent[steering->last] += cost;
	if (steering->last == FROM_SWEEPS)
		near_sweeps_charge(&steering->sweeps, cost);
}

/* The base may have a bug here that the change has fixed. Losing an input only hides that. */
static void leave_for_base(struct steering *steering, const struct scenario *scenario,
			   bool is_urgent)
{
	auto_text text = { 0 };
	struct error ignored;

	scenario_print(scenario, &text);

	auto_free char *name = corpus_name(text.data, text.length);
	auto_free char *path = xasprintf("%s/" NEAR_DIR "/%s%s", steering->campaign->settings.work,
					 is_urgent ? "0-" : "1-", name);

	file_write(path, text.data, text.length, &ignored);
	steering->campaign->near_inputs++;
}

/* Only an input without faults is swept, and no other input may ever come this near. */
static void queue_without_faults(struct steering *steering, const struct scenario *scenario)
{
	struct scenario *seed = APPEND(steering->seeds, steering->seed_count);

	*seed = scenario_copy(scenario);
	make_plain_and_warm(seed);
}

void steering_learn(struct steering *steering, const struct scenario *scenario,
		    const struct verdict *verdict, enum nearness fresh)
{
	const struct report *report = verdict->report;
	enum nearness nearness = MAX(fresh, report->head.nearness);
	bool is_of_bug = steering->last == FROM_FIRST || steering->last == FROM_KNOWN;
	bool is_clean = !verdict->findings.count && !*verdict->untested;

	if (steering->last == FROM_SWEEPS)
		near_sweeps_note_result(&steering->sweeps, scenario, report);
	else if (nearness >= NEAR_FUNCTION && (fresh || is_of_bug) && scenario_has_faults(scenario))
		queue_without_faults(steering, scenario);
	if (is_of_bug && (is_clean || nearness >= NEAR_FUNCTION))
		leave_for_base(steering, scenario, true);
	else if (is_clean && nearness >= NEAR_FUNCTION &&
		 (fresh || steering->last == FROM_SWEEPS) &&
		 steering->campaign->near_inputs < MOST_LEFT(nearness))
		leave_for_base(steering, scenario, fresh == NEAR_LINE);
	for (size_t i = 0; i < scenario->count; i++) {
		uint8_t *of_op = &steering->op_nearness[scenario->calls[i].op % MOST_OPS];

		*of_op = MAX(*of_op, report->calls[i].nearness);
	}
	if (!is_clean || !nearness)
		return;
	near_sweeps_offer(&steering->sweeps, scenario, report, nearness);
	near_pool_offer(&steering->pool, scenario, nearness, fresh, steering->last_cost);
}
