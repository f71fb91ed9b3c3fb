#include "host/check/comparer.h"

#include <errno.h>
#include <poll.h>

#include "base/file.h"
#include "host/campaign/seeds.h"
#include "host/check/fixes.h"
#include "host/check/later.h"
#include "host/check/unhide.h"
#include "host/runner/program.h"
#include "host/runner/provenance.h"
#include "host/runner/stack.h"
#include "scenario/parse.h"
#include "scenario/print.h"
#include "triage/bugs/cause.h"
#include "triage/pipeline/pipeline.h"

#define TICK MILLISECONDS(100)
#define LONGEST_MINIMIZING SECONDS(60)

struct comparer {
	/* This member must be first: the callbacks cast it to the comparer. */
	struct pipeline pipeline;
	struct pair pair;
	struct campaign *campaign;
	struct catalog catalog;
	json_t *setup;
	/* The inputs that have run on the base, and the findings that they gave there. */
	struct names replayed;
	struct findings tried_on_base;
	struct backlog backlog;
	micros step_ends;
	/* The ids that have been announced as introduced. */
	struct names introduced;
};

static bool has_answer(const struct comparer *comparer)
{
	return comparer->introduced.count && comparer->campaign->settings.until_finding;
}

/* Whether less than one part in @parts of the fuzzing's time has passed. */
static bool is_early(const struct campaign *campaign, unsigned int parts)
{
	return !campaign->stats.ended &&
	       campaign_seconds(campaign) * parts * SECONDS(1) < (double)campaign->settings.time;
}

static bool awaits_comparing(const struct comparer *comparer, const struct finding *finding,
			     const char *shelf)
{
	const struct campaign *campaign = comparer->campaign;

	/* Early on, the guests and the processors are kept free for what may be new. */
	if (has_answer(comparer) || (*finding->listed_as && is_early(campaign, 4)))
		return false;
	return !*finding_change(finding) && !json_object_get(finding->facts, "undecided") &&
	       finding_has_setup(finding, comparer->setup) &&
	       (streq(shelf, SHELF_FINDINGS) || finding_next_step(finding) == TRIAGE_CONFIRM);
}

/* A listed bug is seldom news, and a hang is slow. */
static bool goes_before(const struct finding *finding, const struct finding *other)
{
	if (!*finding->listed_as != !*other->listed_as)
		return !*finding->listed_as;
	return finding_is_slow(finding) < finding_is_slow(other);
}

static struct backlog_item next_to_compare(const struct comparer *comparer)
{
	static const char *const shelves[] = { SHELF_FINDINGS, SHELF_UNCONFIRMED };
	struct backlog_item item = { 0 };

	for (size_t k = 0; k < ARRAY_SIZE(shelves); k++) {
		auto_entries entries = catalog_list(&comparer->catalog, shelves[k], "", NULL);

		for (size_t i = 0; i < entries.findings.count; i++) {
			const struct finding *finding = &entries.findings.at[i];

			if (!awaits_comparing(comparer, finding, shelves[k]) ||
			    (item.finding && !goes_before(finding, item.finding)))
				continue;
			backlog_item_free(&item);
			item.dir = xstrdup(entries.dirs.at[i]);
			item.finding = findings_add_copy(&item.holder, finding);
		}
	}
	return item;
}

static bool holds_introduced(const char *dir)
{
	auto_findings there = { 0 };
	struct error ignored;

	return !store_read(dir, &there, &ignored) &&
	       streq(finding_change(there.at), CHANGE_INTRODUCED);
}

/* Of two sightings of what seems one bug, the one that was introduced is kept. */
static int move_to_findings(const struct comparer *comparer, const struct backlog_item *item,
			    struct error *error)
{
	auto_free char *dir =
		catalog_place(&comparer->catalog, SHELF_FINDINGS, item->finding, item->dir);

	if (streq(dir, item->dir))
		return 0;
	if (dir_exists(dir) && (holds_introduced(dir) || !holds_introduced(item->dir))) {
		store_remove(item->dir);
		return 0;
	}
	store_remove(dir);
	return rename(item->dir, dir) ? error_file(error, -errno, "move", item->dir) : 0;
}

static int settle(struct comparer *comparer, const struct backlog_item *item,
		  const struct comparison *comparison, const char *change, struct error *error)
{
	auto_free char *path = path_join(item->dir, FINDING_SCENARIO);
	struct campaign *campaign = comparer->campaign;
	struct finding *finding = item->finding;
	bool is_introduced = streq(change, CHANGE_INTRODUCED);

	comparison_record(comparison, change);
	finding_set_next_step(finding, is_introduced ? TRIAGE_MINIMIZE : TRIAGE_DONE);
	if (is_introduced) {
		if (!names_contain(&comparer->introduced, finding->id))
			notice(CHANGE_INTRODUCED " %s  %s", finding->id, finding->title);
		json_object_set_new(finding->facts, "seconds",
				    json_real(seconds_since(campaign->stats.started)));
		names_add(&comparer->introduced, finding->id);
		campaign->stop |= campaign->settings.until_finding;
	}

	/*
	 * Without its trigger it would pass for every later finding of that id. But each run of a
	 * hang can take minutes, and its id names its place already.
	 */
	bool is_traced = !*finding->listed_as && !streq(finding->kind, "hang") &&
			 !(is_introduced && campaign->settings.until_finding);
	int err =
		is_traced ? cause_trace(comparison->own, comparison->scenario, finding, error) : 0;

	err = err ?: scenario_save(comparison->scenario, path, error);
	err = err ?: store_write_finding(item->dir, finding, error);
	return err ?: move_to_findings(comparer, item, error);
}

/* Returns 1 if the finding is a listed bug whose own scenario shows it on the base. */
static int is_listed_on_base(struct comparer *comparer, const struct finding *finding,
			     struct error *error)
{
	struct machine_stack base = machine_stack(&comparer->pair.base);
	auto_known known = { 0 };
	int err = *finding->listed_as ? known_load(NULL, &known, error) : 0;

	presence_recall(&known, base.stack.key);
	for (size_t i = 0; !err && i < known.bug_count; i++) {
		struct known_bug *bug = &known.bugs[i];

		if (!streq(bug->name, finding->listed_as))
			continue;
		err = bug->presence == PRESENCE_UNTRIED ? presence_try(bug, &base.stack, error) : 0;
		return err ?: bug->presence == PRESENCE_PRESENT;
	}
	return err;
}

/* Where the finding's own input cannot tell, a listed bug's scenario or a shorter input may. */
static int compare(struct comparer *comparer, struct comparison *comparison, struct error *error)
{
	int err = compare_sides(comparison, error);

	if (err || comparison->result == ON_BOTH_SIDES || comparison->result == ON_OWN_SIDE_ONLY)
		return err;

	int is_on_base = is_listed_on_base(comparer, comparison->finding, error);

	if (is_on_base < 0)
		return is_on_base;
	if (is_on_base)
		comparison->result = ON_BOTH_SIDES;
	return comparison->result == HIDDEN_ON_OTHER_SIDE ? unhide(comparison, error) : 0;
}

static int leave_undecided(const struct backlog_item *item, const char *reason, struct error *error)
{
	json_object_set_new(item->finding->facts, "undecided", json_plain(reason));
	return store_write_finding(item->dir, item->finding, error);
}

static int compare_item(struct comparer *comparer, const struct backlog_item *item,
			struct error *error)
{
	auto_free char *path = path_join(item->dir, FINDING_SCENARIO);
	auto_scenario scenario = { 0 };
	auto_comparison comparison = { .own = &comparer->pair.patched.runner,
				       .other = &comparer->pair.base.runner,
				       .known = &comparer->pair.known,
				       .finding = item->finding,
				       .scenario = &scenario };

	comparer->pair.base.hanging = comparer->pair.patched.hanging = comparer->campaign->hanging;

	int err = scenario_load(path, &scenario, error) ?: compare(comparer, &comparison, error);

	if (err)
		return err;
	if (comparison.result == ON_OWN_SIDE_ONLY)
		return settle(comparer, item, &comparison, CHANGE_INTRODUCED, error);
	if (comparison.result == ON_BOTH_SIDES)
		return settle(comparer, item, &comparison, CHANGE_UNCHANGED, error);
	/* Confirming looks for its real input among the earlier ones, and sends it back here. */
	if (finding_next_step(item->finding) == TRIAGE_CONFIRM)
		return pipeline_step(&comparer->pipeline, item, error);
	return leave_undecided(item,
			       comparison.result == TOO_SELDOM ? "it comes too seldom" :
								 comparison.other_runs.untested,
			       error);
}

/* What no verdict waits for gets a quarter of the fuzzing's time after that has ended. */
static bool has_spare_time(const struct campaign *campaign)
{
	return !campaign->stats.ended ||
	       !deadline_passed(campaign->stats.ended + campaign->settings.time / 4);
}

/* Returns 1 if there was an input to run. */
static int replay_on_base(struct comparer *comparer, struct error *error)
{
	const struct campaign *campaign = comparer->campaign;
	auto_free char *dir = path_join(campaign->settings.work, NEAR_DIR);
	auto_names names = { 0 };

	if (!has_spare_time(campaign) || has_answer(comparer) || is_early(campaign, 2))
		return 0;
	dir_list(dir, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (names_contain(&comparer->replayed, names.at[i]))
			continue;

		auto_free char *path = path_join(dir, names.at[i]);
		auto_scenario input = { 0 };

		names_add(&comparer->replayed, names.at[i]);
		return scenario_load(path, &input, error) ?:
			       fixes_look_for(&comparer->pair, &input, &comparer->tried_on_base, error) ?:
			       1;
	}
	return 0;
}

/* Returns 1 if an introduced finding had yet to be minimized or exported. */
static int triage_further(struct comparer *comparer, struct error *error)
{
	if (comparer->campaign->settings.confirm_only || !has_spare_time(comparer->campaign) ||
	    !comparer->introduced.count)
		return 0;

	auto_backlog_item item = backlog_next(&comparer->backlog, NULL);

	if (!item.finding || !*finding_change(item.finding))
		return 0;
	if (finding_next_step(item.finding) == TRIAGE_EXPORT)
		names_add(&comparer->backlog.passed, item.dir);
	comparer->step_ends = deadline_in(LONGEST_MINIMIZING);
	return pipeline_step(&comparer->pipeline, &item, error) ?: 1;
}

static enum pace ask(struct pipeline *pipeline, const struct backlog_item *item MAYBE_UNUSED)
{
	const struct comparer *comparer = (struct comparer *)pipeline;

	if (!has_spare_time(comparer->campaign))
		return PACE_YIELD;
	return deadline_passed(comparer->step_ends) ? PACE_SETTLE : PACE_GO_ON;
}

static int store(struct pipeline *pipeline, const struct finding *finding,
		 const struct scenario *scenario, const char *log, struct error *error)
{
	struct comparer *comparer = (struct comparer *)pipeline;

	return provenance_store_finding(&comparer->pair.patched.guest, &comparer->catalog,
					SHELF_FINDINGS, finding, scenario, log, error);
}

static int work_off(struct comparer *comparer, int workers, struct error *error)
{
	for (bool workers_ended = false;;) {
		int err = comparer->introduced.count ? 0 : later_promote(&comparer->catalog, error);

		if (err)
			return err;

		auto_backlog_item item = next_to_compare(comparer);
		int worked = item.finding ? compare_item(comparer, &item, error) ?: 1 :
			     triage_further(comparer, error) ?:
							       replay_on_base(comparer, error);

		if (worked < 0 || (!worked && workers_ended))
			return worked;
		if (!worked)
			workers_ended = !deadline_wait_fd(workers, POLLIN, deadline_in(TICK));
	}
}

int comparer_run(struct campaign *campaign, int workers, struct error *error)
{
	json_auto_t *setup = json_loads(campaign->setup, 0, NULL);
	struct comparer comparer = { .campaign = campaign, .setup = setup };
	int err = pair_prepare(&comparer.pair, campaign, error);
	struct machine_stack stack = machine_stack(&comparer.pair.patched);
	struct machine_programs programs = machine_programs(&comparer.pair.patched);

	comparer.catalog = (struct catalog){ campaign->settings.work, &comparer.pair.known };
	comparer.backlog = (struct backlog){ .catalog = comparer.catalog, .setup = setup };
	comparer.pipeline = (struct pipeline){ .stack = &stack.stack,
					       .programs = &programs.runner,
					       .work = campaign->settings.work,
					       .known = &comparer.pair.known,
					       .store = store,
					       .ask = ask };
	err = err ?: machine_start(&comparer.pair.base, error);
	err = err ?: machine_start(&comparer.pair.patched, error);
	err = err ?: work_off(&comparer, workers, error);
	/* A change can break a connection without giving any finding. */
	if (!err && !comparer.introduced.count)
		err = seeds_check(campaign, &comparer.pair.patched, error);
	pair_free(&comparer.pair);
	names_free(&comparer.replayed);
	names_free(&comparer.introduced);
	names_free(&comparer.backlog.passed);
	findings_free(&comparer.tried_on_base);
	return err;
}
