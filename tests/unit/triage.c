/* Adding up runs, confirming, the order of triage, and a campaign's history. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "host/campaign/intake.h"
#include "scenario/parse.h"
#include "triage/bugs/by_site.h"
#include "triage/judge/confirm.h"
#include "triage/pipeline/pipeline.h"
#include "triage/store/backlog.h"
#include "triage/store/history.h"
#include "triage/store/store.h"
#include "work.h"

#include <cmocka.h>

/*
 * A scripted runner. Each letter is one run's outcome: clean, finding, untested, refused for a
 * missing feature, or error.
 */
struct script {
	struct runner runner;
	const char *next;
};

static const struct scenario nothing;

static int play(struct runner *runner, const struct scenario *scenario,
		unsigned int flags MAYBE_UNUSED, struct verdict *verdict, struct error *error)
{
	char letter = *((struct script *)runner)->next++;

	assert_true(letter);
	verdict_reset(verdict, scenario);
	if (letter == 'e')
		return error_set(error, -1, "no guest");
	verdict->report->head.ending = letter == 'r' ? ENDING_NONE : ENDING_DONE;
	if (letter == 'f')
		findings_add(&verdict->findings, "leak", "library", "bug", "bug");
	if (letter == 'u' || letter == 'r')
		SET_TEXT(verdict->untested, "no proof");
	return 0;
}

static void runs_add_up_to_one_verdict(void **state MAYBE_UNUSED)
{
	static const struct {
		const char *runs;
		unsigned int made, hits;
		bool untested;
	} cases[] = {
		{ "ccc", 3, 0, false }, { "ufu", 3, 1, false }, { "fuf", 3, 2, false },
		{ "ccu", 3, 0, false }, { "ucc", 3, 0, false }, { "uuc", 3, 0, true },
		{ "cuu", 3, 0, true },	{ "rrr", 0, 0, true },	{ "cfe", 2, 1, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct script script = { { play }, cases[i].runs };
		auto_verdict verdict = { 0 };
		struct error error;
		int err = runner_repeat(&script.runner, &nothing, 0, 3, &verdict, &error);

		assert_int_equal(!err, !strchr(cases[i].runs, 'e'));
		assert_int_equal(verdict.runs, cases[i].made);
		assert_int_equal(!!*verdict.untested, cases[i].untested);
		assert_int_equal(verdict.findings.count, !!cases[i].hits);
		if (!cases[i].hits)
			continue;
		assert_int_equal(verdict.findings.at->hits, cases[i].hits);
		assert_int_equal(verdict.findings.at->runs, cases[i].made);
	}
}

static void a_fault_that_names_its_site_is_tried_at_the_points_beside(void **state MAYBE_UNUSED)
{
	static const char text[] = "rnbd_map() fail(kalloc=14, in=rtrs_clt_open)\n";
	struct script script = { { play }, "f" };
	struct other_symptom other = { 0 };
	auto_scenario scenario = { 0 };
	auto_findings seen = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("input", text, strlen(text), &scenario, &error), 0);
	findings_add(&seen, "leak", "library", "bug", "bug");
	assert_int_equal(scenario_search_sites(&script.runner, &scenario, seen.at, &other, &error),
			 1);
	assert_int_equal(scenario.calls->faults->target, 11);
	assert_string_equal(scenario.calls->faults->site, "rtrs_clt_open");
}

static void confirming_makes_only_the_runs_that_it_needs(void **state MAYBE_UNUSED)
{
	static const struct {
		const char *runs;
		bool confirmed;
	} cases[] = {
		{ "ff", true },	     { "cff", true },	      { "ccc", false },
		{ "fccfccf", true }, { "fccccccccf", false },
	};
	auto_findings sought = { 0 };
	const struct finding *sighting = findings_add(&sought, "leak", "library", "bug", "bug");

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct script script = { { play }, cases[i].runs };
		auto_verdict verdict = { 0 };
		struct error error;

		assert_int_equal(confirm(&script.runner, &nothing, sighting, &verdict, &error), 0);
		assert_string_equal(script.next, "");
		assert_int_equal(verdict.findings.count &&
					 finding_is_confirmed(verdict.findings.at),
				 cases[i].confirmed);
	}
}

static void shelve(const char *work, const char *kind, const char *title, enum triage_step step)
{
	auto_findings findings = { 0 };
	struct error error;

	finding_set_next_step(findings_add(&findings, kind, "library", title, title), step);
	assert_int_equal(catalog_add(&(struct catalog){ work, &(struct known){ .bug_count = 0 } },
				     step == TRIAGE_CONFIRM ? SHELF_UNCONFIRMED : SHELF_FINDINGS,
				     findings.at, NULL, "", &error),
			 0);
}

static void cheap_triage_goes_first_and_known_findings_get_none(void **state)
{
	auto_known known = { 0 };
	struct backlog backlog = { .catalog = { *state, &known } };
	auto_text order = { 0 };

	names_add(&known.lines, "k");
	shelve(*state, "hang", "e", TRIAGE_MINIMIZE);
	shelve(*state, "hang", "d", TRIAGE_CONFIRM);
	shelve(*state, "leak", "c", TRIAGE_MINIMIZE);
	shelve(*state, "leak", "b", TRIAGE_EXPORT);
	shelve(*state, "leak", "a", TRIAGE_CONFIRM);
	shelve(*state, "leak", "k", TRIAGE_MINIMIZE);
	shelve(*state, "leak", "z", TRIAGE_DONE);
	for (size_t waiting = 1; waiting;) {
		auto_backlog_item item = backlog_next(&backlog, &waiting);

		if (item.finding) {
			text_puts(&order, item.finding->title);
			names_add(&backlog.passed, item.dir);
		}
	}
	assert_string_equal(order.data, "abcde");
	names_free(&backlog.passed);
}

static void a_report_of_kasan_waits_for_a_kernel_that_has_it(void **state)
{
	static const size_t expected[] = { [KASAN_TOO] = 3, [KASAN_NEVER] = 2, [KASAN_ONLY] = 1 };

	shelve(*state, "kernel", "KASAN: a", TRIAGE_MINIMIZE);
	shelve(*state, "kernel", "b", TRIAGE_MINIMIZE);
	shelve(*state, "leak", "c", TRIAGE_MINIMIZE);
	for (enum backlog_kasan kasan = 0; kasan < ARRAY_SIZE(expected); kasan++) {
		auto_known known = { 0 };
		struct backlog backlog = { .catalog = { *state, &known }, .kasan = kasan };
		size_t waiting;
		auto_backlog_item item = backlog_next(&backlog, &waiting);

		assert_int_equal(waiting, expected[kasan]);
		names_free(&backlog.passed);
	}
}

static void a_kernel_report_counts_at_once_and_keeps_the_earlier_inputs(void **state)
{
	static const char text[] = "ctx = ibv_open_device(dev=0)\n";
	static struct campaign campaign;
	struct guest guest = { .qemu.pid = 1, .image.kernel.dir = *state };
	auto_scenario input = { 0 }, earlier = { 0 };
	auto_verdict verdict = { 0 };
	struct intake intake;
	struct error error;

	SET_TEXT(campaign.settings.work, "%s", (char *)*state);
	assert_int_equal(scenario_parse("test", text, strlen(text), &input, &error), 0);
	intake_open(&intake, &campaign, &guest, &(struct known){ .bug_count = 0 });
	for (int i = 0; i < EARLIER_INPUTS + 5; i++)
		intake_remember(&intake, &input, &verdict);
	findings_add(&verdict.findings, "kernel", "kernel", "WARNING", "WARNING");
	findings_add(&verdict.findings, "leak", "library", "leak", "leak");
	assert_int_equal(intake_take(&intake, &input, &verdict, &error), 0);
	assert_true(store_has(*state, SHELF_UNCONFIRMED, verdict.findings.at[1].id));
	assert_int_equal(store_count(*state, SHELF_FINDINGS), 1);

	auto_free char *dir = store_path(*state, SHELF_FINDINGS, verdict.findings.at->id);
	auto_free char *path = path_join(dir, FINDING_EARLIER);

	assert_int_equal(scenario_load(path, &earlier, &error), 0);
	assert_int_equal(earlier.count, 2 * EARLIER_INPUTS - 1);
	intake_free(&intake);
}

static bool has_op(const struct scenario *scenario, const char *name)
{
	for (size_t i = 0; i < scenario->count; i++)
		if (streq(call_op(&scenario->calls[i])->name, name))
			return true;
	return false;
}

static int warn_of_three_ops(struct runner *runner MAYBE_UNUSED, const struct scenario *scenario,
			     unsigned int flags MAYBE_UNUSED, struct verdict *verdict,
			     struct error *error MAYBE_UNUSED)
{
	verdict_reset(verdict, scenario);
	verdict->report->head.ending = ENDING_DONE;
	/* This stands for an input that crashes, so that nothing after it runs. */
	if (has_op(scenario, "ibv_query_port"))
		return 0;
	if (has_op(scenario, "ibv_alloc_pd") && has_op(scenario, "ibv_create_cq") &&
	    has_op(scenario, "ibv_query_gid"))
		findings_add(&verdict->findings, "kernel", "kernel", "WARNING", "WARNING");
	return 0;
}

static struct scenario on_context(const char *op)
{
	auto_free char *text = xasprintf("ctx = ibv_open_device()\n%s(ctx)\n", op);
	struct scenario scenario = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	return scenario;
}

static void a_report_that_needs_earlier_inputs_keeps_only_those(void **state)
{
	static struct campaign campaign;
	struct guest guest = { .qemu.pid = 1, .image.kernel.dir = *state };
	struct known known = { .bug_count = 0 };
	struct rdma_stack stack = { .runner = &(struct runner){ warn_of_three_ops } };
	struct pipeline pipeline = { .stack = &stack, .work = *state, .known = &known };
	struct backlog backlog = { .catalog = { *state, &known } };
	auto_scenario last = on_context("ibv_query_gid"), stored = { 0 };
	auto_verdict clean = { 0 }, found = { 0 };
	struct intake intake;
	struct error error;
	size_t waiting;

	SET_TEXT(campaign.settings.work, "%s", (char *)*state);
	intake_open(&intake, &campaign, &guest, &known);
	findings_add(&found.findings, "kernel", "kernel", "WARNING", "WARNING");
	for (int i = 0; i < EARLIER_INPUTS; i++) {
		auto_scenario input = on_context(i == 3	 ? "ibv_alloc_pd" :
						 i == 9	 ? "ibv_query_port" :
						 i == 20 ? "ibv_create_cq" :
							   "ibv_query_device");

		intake_remember(&intake, &input, i == 9 ? &found : &clean);
	}
	assert_int_equal(intake_take(&intake, &last, &found, &error), 0);
	intake_free(&intake);

	auto_backlog_item item = backlog_next(&backlog, &waiting);
	auto_free char *path = path_join(item.dir, FINDING_SCENARIO);

	assert_int_equal(pipeline_step(&pipeline, &item, &error), 0);
	assert_int_equal(scenario_load(path, &stored, &error), 0);
	assert_true(has_op(&stored, "ibv_alloc_pd") && has_op(&stored, "ibv_create_cq"));
	assert_false(has_op(&stored, "ibv_query_device"));
}

static void a_long_history_stays_small_and_keeps_its_end(void **state)
{
	static struct history history, loaded;
	struct error error;

	for (int i = 1; i <= 10000; i++)
		history_add(&history, (struct history_sample){ .seconds = i, .iterations = 7 * i });
	assert_int_equal(history_save(*state, &history, &error), 0);
	assert_int_equal(history_load(*state, &loaded, &error), 0);
	assert_in_range(loaded.count, MOST_SAMPLES / 2, MOST_SAMPLES);
	assert_int_equal(history_last(&loaded).iterations, 70000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_add_up_to_one_verdict),
		cmocka_unit_test(a_fault_that_names_its_site_is_tried_at_the_points_beside),
		cmocka_unit_test(confirming_makes_only_the_runs_that_it_needs),
		IN_WORK(cheap_triage_goes_first_and_known_findings_get_none),
		IN_WORK(a_report_of_kasan_waits_for_a_kernel_that_has_it),
		IN_WORK(a_kernel_report_counts_at_once_and_keeps_the_earlier_inputs),
		IN_WORK(a_report_that_needs_earlier_inputs_keeps_only_those),
		IN_WORK(a_long_history_stays_small_and_keeps_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
