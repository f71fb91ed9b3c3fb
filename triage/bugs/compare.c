#include "triage/bugs/compare.h"

#include "triage/bugs/by_site.h"

/* The accepted chance of missing a bug that both sides have. */
#define CHANCE 0.005
#define MOST_OWN_RUNS 12
#define ENOUGH_HITS 3
#define MOST_OTHER_RUNS 80
/* Runs that end in some other hang cost a deadline each, and hide the rest of the input. */
#define MOST_SLOW_RUNS 2
/* How far to either side a fault's number is varied, if its site is not known. */
#define DRIFT 8

unsigned int compare_runs_needed(unsigned int hits, unsigned int runs)
{
	unsigned int misses = 0;
	double chance = 1;

	/* By Laplace's rule of succession, each miss makes the next one likelier. */
	for (; chance > CHANCE && misses <= MOST_OTHER_RUNS; misses++)
		chance *= (double)(runs - hits + misses + 1) / (runs + misses + 2);
	return misses;
}

/* A listed bug can come under several titles. */
static bool other_side_shows(struct comparison *comparison, const struct scenario *scenario)
{
	const struct finding *finding = comparison->finding;
	const struct verdict *all = &comparison->other_runs;

	for (size_t i = 0; i < all->findings.count; i++) {
		struct finding *there = &all->findings.at[i];

		known_recognise(comparison->known, scenario, NULL, there);
		if (streq(there->id, finding->id) ||
		    (*finding->listed_as && streq(there->listed_as, finding->listed_as)))
			return true;
	}
	return false;
}

static int run_other_side(struct comparison *comparison, const struct scenario *scenario,
			  struct error *error)
{
	const struct finding *finding = comparison->finding;
	const struct verdict *so_far = &comparison->other_runs;
	/* A warm process hands any finding over to a fresh one, so it only speeds up clean runs. */
	unsigned int flags = so_far->runs > 1 && !so_far->findings.count ? RUN_WARM : 0;

	/* A listed bug is expected to be there. A hang gets the deadline that it was found with. */
	if (*finding->listed_as || streq(finding->kind, "hang"))
		flags = RUN_QUICK;

	int err =
		runner_add_run(comparison->other, scenario, flags, &comparison->other_runs, error);

	if (!err && other_side_shows(comparison, scenario))
		comparison->result = ON_BOTH_SIDES;
	return err;
}

static bool is_measured(const struct finding *seen)
{
	return seen && (seen->hits >= ENOUGH_HITS || (seen->hits == 2 && seen->runs == 2));
}

/*
 * Only the first hit waits in full for the kernel to settle. The faults are then named by their
 * sites, so that the rate is that of the scenario which the other side gets.
 */
static int measure_rate(struct comparison *comparison, struct error *error)
{
	struct verdict *all = &comparison->own_runs;
	const char *id = comparison->finding->id;
	const struct finding *seen = NULL;
	int err = 0;

	for (unsigned int runs = 0; !err && runs < MOST_OWN_RUNS && !is_measured(seen); runs++) {
		err = runner_add_run(comparison->own, comparison->scenario,
				     seen ? RUN_QUICK : RUN_NEW_GUEST, all, error);
		if (!err && !seen && findings_find(&all->findings, id))
			err = scenario_name_sites(comparison->own, comparison->scenario,
						  all->report, id, all, error);
		seen = findings_find(&all->findings, id);
	}
	if (seen) {
		comparison->finding->hits = seen->hits;
		comparison->finding->runs = seen->runs;
		json_object_update(comparison->finding->facts, seen->facts);
	}
	return err;
}

static bool is_undecided(const struct comparison *comparison)
{
	const struct findings *others = &comparison->other_runs.findings;

	for (size_t i = 0; i < others->count; i++)
		if (finding_is_slow(&others->at[i]) && others->at[i].hits >= MOST_SLOW_RUNS &&
		    others->at[i].hits == others->at[i].runs)
			return false;
	return comparison->result != ON_BOTH_SIDES;
}

/* A guest that dies in a faulted call cannot tell the fault's site. */
static int vary_numbers(struct comparison *comparison, struct error *error)
{
	auto_scenario varied = scenario_copy(comparison->scenario);
	int32_t at = comparison->own_runs.report->head.at_call;
	struct call *call = at == NO_CALL ? NULL : &varied.calls[at];
	int err = 0;

	for (size_t i = 0; call && i < call->fault_count; i++) {
		struct fault *fault = &call->faults[i];
		uint32_t written = fault->target;

		if (*fault->site || fault_types[fault->kind].targets)
			continue;
		for (fault->target = written > DRIFT ? written - DRIFT : 1;
		     !err && fault->target <= written + DRIFT && is_undecided(comparison);
		     fault->target++)
			err = run_other_side(comparison, &varied, error);
		fault->target = written;
	}
	return err;
}

static int search_other_side(struct comparison *comparison, unsigned int runs, struct error *error)
{
	int err = 0;

	for (unsigned int run = 0; !err && run < runs && is_undecided(comparison); run++)
		err = run_other_side(comparison, comparison->scenario, error);
	return err;
}

/* Nothing is judged after a crash or a hang, nor in a kernel that is damaged. */
static bool other_side_ends_early(const struct comparison *comparison)
{
	const struct verdict *all = &comparison->other_runs;

	for (size_t i = 0; i < all->findings.count; i++) {
		const struct finding *there = &all->findings.at[i];

		if (2 * there->hits > there->runs &&
		    !findings_find(&comparison->own_runs.findings, there->id) &&
		    (streq(there->kind, "kernel") || all->report->head.ending != ENDING_DONE))
			return true;
	}
	return false;
}

int compare_sides(struct comparison *comparison, struct error *error)
{
	const struct verdict *own = &comparison->own_runs, *other = &comparison->other_runs;

	comparison->result = TOO_SELDOM;
	verdict_reset(&comparison->own_runs, comparison->scenario);
	verdict_reset(&comparison->other_runs, comparison->scenario);

	int err = run_other_side(comparison, comparison->scenario, error);

	if (err || comparison->result == ON_BOTH_SIDES)
		return err;
	err = measure_rate(comparison, error);

	const struct finding *seen = findings_find(&own->findings, comparison->finding->id);
	unsigned int needed = seen ? compare_runs_needed(seen->hits, seen->runs) : UINT32_MAX;

	if (err || needed > MOST_OTHER_RUNS)
		return err ?: search_other_side(comparison, MOST_OWN_RUNS, error);
	err = search_other_side(comparison, needed, error);

	bool is_hidden = other_side_ends_early(comparison);

	err = err ?: vary_numbers(comparison, error);
	if (comparison->result == ON_BOTH_SIDES)
		return err;
	/* A fault that does not fire has no site there, and so its bug is not there either. */
	if (*other->untested && !other->findings.count && other->report->head.ending != ENDING_DONE)
		comparison->result = OTHER_SIDE_UNTESTED;
	else
		comparison->result = is_hidden ? HIDDEN_ON_OTHER_SIDE : ON_OWN_SIDE_ONLY;
	return err;
}

void comparison_free(struct comparison *comparison)
{
	verdict_free(&comparison->own_runs);
	verdict_free(&comparison->other_runs);
}
