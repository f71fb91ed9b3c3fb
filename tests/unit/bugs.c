/* Telling bugs apart, storing them, and keeping known ones within their share of the time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "host/generate/budget.h"
#include "scenario/parse.h"
#include "scenario/print.h"
#include "triage/bugs/cause.h"
#include "triage/pipeline/pipeline.h"
#include "triage/report/data.h"
#include "triage/store/earlier.h"
#include "work.h"

#include <cmocka.h>

#define OPEN "ctx = ibv_open_device()\n"
#define PD "ibv_alloc_pd(ctx)\n"
#define CQ "ibv_create_cq(ctx)\n"
#define QUERY "ibv_query_device(ctx)\n"

/* A stack with made-up bugs: any of the ops in @guilty gives the one finding. */
struct fake {
	struct runner runner;
	const char *guilty, *kind, *title;
};

static int run_fake(struct runner *runner, const struct scenario *scenario,
		    unsigned int flags MAYBE_UNUSED, struct verdict *verdict,
		    struct error *error MAYBE_UNUSED)
{
	const struct fake *fake = (struct fake *)runner;

	verdict_reset(verdict, scenario);
	verdict->report->head.ending = ENDING_DONE;
	for (size_t i = 0; i < scenario->count; i++) {
		verdict->report->calls[i].status = CALL_OK;
		if (pattern_matches(fake->guilty, call_op(&scenario->calls[i])->name))
			findings_add(&verdict->findings, fake->kind, "kernel", fake->title,
				     fake->title);
	}
	return 0;
}

static struct scenario parsed(const char *text)
{
	struct scenario scenario = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	return scenario;
}

static struct finding *add_traced(struct findings *findings, const char *text)
{
	struct fake fake = { { run_fake }, "ibv_alloc_pd|ibv_create_cq", "leak", "a leak" };
	auto_scenario scenario = parsed(text);
	struct finding *finding;
	auto_verdict verdict = { 0 };
	struct error error;

	run_fake(&fake.runner, &scenario, 0, &verdict, &error);
	finding = findings_add_copy(findings, verdict.findings.at);
	assert_int_equal(cause_trace(&fake.runner, &scenario, finding, &error), 0);
	return finding;
}

static void two_bugs_with_one_title_are_stored_apart_and_each_only_once(void **state)
{
	static const char *const inputs[] = { OPEN PD, OPEN QUERY CQ QUERY,
					      OPEN QUERY PD QUERY QUERY, OPEN CQ };
	const struct known nothing = { .bug_count = 0 };
	const struct catalog catalog = { *state, &nothing };
	auto_findings traced = { 0 };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		assert_int_equal(catalog_add(&catalog, SHELF_FINDINGS,
					     add_traced(&traced, inputs[i]), NULL, "", &error),
				 0);

	auto_findings bugs = catalog_bugs(&catalog, NULL);
	auto_free char *by_id = store_find(*state, traced.at->id);
	auto_free char *by_key = store_find(*state, traced.at[1].bug);

	assert_string_equal(traced.at[0].id, traced.at[1].id);
	assert_string_equal(traced.at[0].bug, traced.at[2].bug);
	assert_string_equal(traced.at[1].bug, traced.at[3].bug);
	assert_int_equal(store_count(*state, SHELF_FINDINGS), 2);
	assert_int_equal(bugs.count, 2);
	assert_string_not_equal(by_id, by_key);
}

static void a_key_survives_inlining(void **state MAYBE_UNUSED)
{
	struct fake fake = { { run_fake }, "", "kernel", "" };
	auto_scenario scenario = parsed(OPEN);
	auto_findings findings = { 0 };
	struct error error;

	json_object_update_new(
		findings_add(&findings, "kernel", "kernel", "1", "WARNING in __put")->facts,
		json_pack("{s:s, s:[s,s]}", "frame", "__put", "frames", "__put", "close"));
	json_object_update_new(
		findings_add(&findings, "kernel", "kernel", "2", "WARNING in close")->facts,
		json_pack("{s:s, s:[s,s,s]}", "frame", "close", "frames", "atomic_dec", "__put",
			  "close"));
	json_object_update_new(
		findings_add(&findings, "kernel", "kernel", "3", "WARNING in __put")->facts,
		json_pack("{s:s, s:[s,s]}", "frame", "__put", "frames", "__put", "open"));
	for (size_t i = 0; i < findings.count; i++)
		assert_int_equal(cause_trace(&fake.runner, &scenario, &findings.at[i], &error), 0);
	assert_string_equal(findings.at[0].bug, findings.at[1].bug);
	assert_string_not_equal(findings.at[0].bug, findings.at[2].bug);
}

static int store(struct pipeline *pipeline, const struct finding *finding,
		 const struct scenario *scenario, const char *log, struct error *error)
{
	return catalog_add(&(struct catalog){ pipeline->work, pipeline->known }, SHELF_FINDINGS,
			   finding, scenario, log, error);
}

/* A warning comes during a harmless input, after @before. Returns what a report then says. */
static char *triage_late_warning(const char *work, const char *before)
{
	struct fake fake = { { run_fake }, "ibv_alloc_pd", "kernel", "WARNING in timer" };
	struct rdma_stack stack = { .runner = &fake.runner };
	struct known known = { .bug_count = 0 };
	struct pipeline pipeline = {
		.stack = &stack, .work = work, .known = &known, .store = store
	};
	struct backlog backlog = { .catalog = { work, &known } };
	auto_scenario harmless = parsed(OPEN QUERY), input = parsed(before);
	auto_findings sighting = { 0 };
	auto_earlier earlier = { 0 };
	auto_report_data loaded = { 0 };
	struct text text = { 0 };
	struct error error;

	finding_set_next_step(findings_add(&sighting, "kernel", "kernel", fake.title, fake.title),
			      TRIAGE_CONFIRM);
	assert_int_equal(store(&pipeline, sighting.at, &harmless, "", &error), 0);

	auto_backlog_item item = backlog_next(&backlog, NULL);

	earlier_add(&earlier, &input, true);
	earlier_add(&earlier, &harmless, false);
	assert_int_equal(earlier_save(&earlier, item.dir, &error), 0);
	assert_int_equal(pipeline_step(&pipeline, &item, &error), 0);
	report_data_load(&loaded, work, &known);
	assert_int_equal(loaded.count, 1);
	case_describe(loaded.cases, &text);
	names_free(&backlog.passed);
	return text.data;
}

static void a_late_report_gets_its_real_input_from_the_earlier_ones(void **state)
{
	auto_free char *text = triage_late_warning(*state, OPEN PD);

	assert_non_null(strstr(text, "ibv_alloc_pd"));
	assert_null(strstr(text, "ibv_query_device"));
	assert_null(strstr(text, "did not come back"));
}

static void a_report_that_does_not_come_back_is_kept_without_a_scenario(void **state)
{
	auto_free char *text = triage_late_warning(*state, OPEN CQ);

	assert_non_null(strstr(text, "did not come back"));
	assert_null(strstr(text, "ibv_"));
	assert_null(strstr(text, "rxefuzz repro"));
}

/*
 * The second of three allocations in "grow" leaks, and that in "split" crashes. Any numbered fault
 * meets another bug.
 */
static int run_moved_fault(struct runner *runner MAYBE_UNUSED, const struct scenario *scenario,
			   unsigned int flags MAYBE_UNUSED, struct verdict *verdict,
			   struct error *error MAYBE_UNUSED)
{
	const struct call *last = &scenario->calls[scenario->count - 1];
	const struct fault *fault = last->faults;

	verdict_reset(verdict, scenario);
	verdict->report->head.ending = ENDING_DONE;
	if (!last->fault_count ||
	    (*fault->site && (streq(fault->site, "shrink") || fault->target > 3)))
		return 0;
	verdict->report->head.fired_count = 1;
	verdict->report->fired[0] =
		(struct fired_fault){ .point = { .call = (uint16_t)(scenario->count - 1),
						 .nth = 1 } };
	if (!*fault->site)
		findings_add(&verdict->findings, "leak", "kernel", "other", "another leak");
	else if (fault->target == 2 && streq(fault->site, "split"))
		findings_add(&verdict->findings, "kernel", "kernel", "third", "a crash");
	else if (fault->target == 2)
		findings_add(&verdict->findings, "leak", "kernel", "own", "a leak");
	return 0;
}

/* Returns the scenario that was stored for a leak seen with a fault in @site, if it was confirmed.
 */
static char *triage_moved_fault(const char *work, const char *site)
{
	struct runner runner = { run_moved_fault };
	struct rdma_stack stack = { .runner = &runner };
	struct known known = { .bug_count = 0 };
	struct pipeline pipeline = {
		.stack = &stack, .work = work, .known = &known, .store = store
	};
	struct backlog backlog = { .catalog = { work, &known } };
	auto_scenario input = parsed(OPEN "ibv_alloc_pd(ctx) fail(kalloc=50)\n"), stored = { 0 };
	auto_findings sightings = { 0 };
	struct finding *sighting = findings_add(&sightings, "leak", "kernel", "own", "a leak");
	struct text text = { 0 };
	struct error error;

	json_object_set_new(sighting->facts, "faults",
			    json_pack("[{s:i, s:s, s:s}]", "line", 2, "fault", "fail(kalloc=50)",
				      "site", site));
	finding_set_next_step(sighting, TRIAGE_CONFIRM);
	assert_int_equal(
		catalog_add(&backlog.catalog, SHELF_UNCONFIRMED, sighting, &input, "", &error), 0);

	auto_backlog_item item = backlog_next(&backlog, NULL);
	auto_free char *dir = store_path(work, SHELF_FINDINGS, sighting->id);
	auto_free char *path = path_join(dir, FINDING_SCENARIO);

	assert_int_equal(pipeline_step(&pipeline, &item, &error), 0);
	names_free(&backlog.passed);
	if (!scenario_load(path, &stored, &error))
		scenario_print(&stored, &text);
	return text.data;
}

static void a_candidate_whose_fault_has_moved_is_confirmed_by_its_site(void **state)
{
	auto_free char *text = triage_moved_fault(*state, "kmalloc in grow");

	assert_non_null(text);
	assert_non_null(strstr(text, "fail(kalloc=2, in=grow)"));
	assert_int_equal(store_count(*state, SHELF_FINDINGS), 2);
	assert_int_equal(store_count(*state, SHELF_UNCONFIRMED), 0);
}

static void a_candidate_that_its_site_does_not_give_stays_unconfirmed(void **state)
{
	auto_free char *text = triage_moved_fault(*state, "kmalloc in shrink");

	assert_null(text);
	assert_int_equal(store_count(*state, SHELF_UNCONFIRMED), 1);
}

static void another_finding_at_a_candidates_site_is_kept(void **state)
{
	auto_free char *text = triage_moved_fault(*state, "kmalloc in split");

	assert_null(text);
	assert_int_equal(store_count(*state, SHELF_FINDINGS), 2);
}

/* Every input has the trigger, and the bug costs a hundred times what a clean run does. */
static void a_known_bug_gets_under_five_percent_and_loses_only_its_trigger(void **state)
{
	static const char text[] = "# Expected: \"a hang\"\n# Trigger: ibv_alloc_pd\n" OPEN PD;
	struct fake fake = { { run_fake }, "ibv_alloc_pd", "hang", "a hang" };
	auto_free char *path = path_join(*state, "bug.rxe"), *list = path_join(*state, KNOWN_LIST);
	AUTO(budget_free) struct budget budget = { 0 };
	auto_verdict verdict = { 0 };
	auto_known known = { 0 };
	unsigned int met = 0;
	struct error error;

	assert_int_equal(file_write(path, text, strlen(text), &error), 0);
	assert_int_equal(file_write(list, "bug.rxe\n", strlen("bug.rxe\n"), &error), 0);
	assert_int_equal(known_load(list, &known, &error), 0);
	budget_open(&budget, &known);
	for (int i = 0; i < 30000; i++) {
		auto_scenario scenario = parsed(OPEN PD CQ);

		budget_defuse(&budget, &scenario);
		assert_string_equal(call_op(&scenario.calls[scenario.count - 1])->name,
				    "ibv_create_cq");
		run_fake(&fake.runner, &scenario, 0, &verdict, &error);
		met += budget_charge(&budget, &scenario, &verdict,
				     MILLISECONDS(verdict.findings.count ? 3000 : 30));
	}
	assert_true(met > 1);
	assert_true(budget.spent_on_bugs * 20 < budget.spent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_WORK(two_bugs_with_one_title_are_stored_apart_and_each_only_once),
		cmocka_unit_test(a_key_survives_inlining),
		IN_WORK(a_late_report_gets_its_real_input_from_the_earlier_ones),
		IN_WORK(a_report_that_does_not_come_back_is_kept_without_a_scenario),
		IN_WORK(a_candidate_whose_fault_has_moved_is_confirmed_by_its_site),
		IN_WORK(a_candidate_that_its_site_does_not_give_stays_unconfirmed),
		IN_WORK(another_finding_at_a_candidates_site_is_kept),
		IN_WORK(a_known_bug_gets_under_five_percent_and_loses_only_its_trigger),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
