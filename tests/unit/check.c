/* Which lines a diff changes, and what a change has done to a finding. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file.h"
#include "host/check/change.h"
#include "host/check/later.h"
#include "host/check/outline.h"
#include "host/check/unhide.h"
#include "scenario/parse.h"
#include "triage/bugs/compare.h"
#include "triage/store/backlog.h"

static char dir[] = "/tmp/rxefuzz-test-XXXXXX";

/* The numbers of the changed lines that count as code; "none" if the file changes no code. */
static void assert_code_lines(const char *before, const char *after, const char *wanted)
{
	auto_free char *old = path_join(dir, "old"), *new = path_join(dir, "new");
	auto_change change = { 0 };
	auto_text numbers = { 0 };
	struct error error;

	assert_int_equal(file_write(old, before, strlen(before), &error), 0);
	assert_int_equal(file_write(new, after, strlen(after), &error), 0);
	assert_int_equal(change_add_file(&change, "a.c", old, new, &error), 0);
	for (size_t i = 0; i < change.files->count; i++)
		if (change.files->lines[i].sort == LINE_OF_CODE)
			text_printf(&numbers, "%u ", change.files->lines[i].number);
	assert_string_equal(change_may_have_code(&change) ? text_str(&numbers) : "none", wanted);
}

static void comments_and_white_space_are_no_code(void **state MAYBE_UNUSED)
{
	assert_code_lines("f(a, b);\n", "/* why */\nf(a,\n  b); // how\n", "none");
	assert_code_lines("#define A (x)\n", "#define A(x)\n", "1 ");
	assert_code_lines("s = \"/* a */\";\n", "s = \"/* b */\";\n", "1 ");
}

static void a_removal_counts_for_its_neighbours(void **state MAYBE_UNUSED)
{
	assert_code_lines("a();\nb();\nc();\nd();\n", "a();\nc();\nd();\n", "1 2 ");
	assert_code_lines("a();\nb();\nc();\n", "a();\nx();\nc();\n", "2 ");
}

static void a_new_comment_beside_a_real_change_is_not_that_change(void **state MAYBE_UNUSED)
{
	assert_code_lines("a();\nb();\nc();\n", "a(); /* why */\nb();\nx();\n", "3 ");
}

static void code_that_is_commented_out_is_a_change(void **state MAYBE_UNUSED)
{
	assert_code_lines("a();\nb();\nc();\n", "a();\n/*\nb();\n*/\nc();\n", "");
}

static void a_line_knows_its_statement_its_function_and_its_branch(void **state MAYBE_UNUSED)
{
	auto_outline outline =
		outline_read("#ifndef GUARD\n#define GUARD\nstatic int\nf(void)\n{\n\tif (a)\n"
			     "\t\tg(1,\n\t\t  2);\n#ifdef B\n\th();\n#endif\n}\nint x;\n#endif\n");
	const struct outline_line *lines = outline.lines;

	assert_int_equal(lines[8].statement.first, 7);
	assert_int_equal(lines[8].function.first, 3);
	assert_int_equal(lines[8].function.last, 12);
	assert_int_equal(lines[8].branch.first, 0);
	assert_int_equal(lines[10].branch.first, 9);
	assert_int_equal(lines[13].function.first, 0);
}

/* A side that gives the finding in one run of `every`, or when the fault hits point `at`. */
struct side {
	struct runner runner;
	unsigned int every, runs;
	uint32_t at;
	bool is_refused;
};

static int run(struct runner *runner, const struct scenario *scenario,
	       unsigned int flags MAYBE_UNUSED, struct verdict *verdict,
	       struct error *error MAYBE_UNUSED)
{
	struct side *side = (struct side *)runner;
	const struct fault *fault = scenario->calls->faults;
	/* The guilty function allocates once. */
	uint32_t nth = *fault->site ? side->at : fault->target;

	verdict_reset(verdict, scenario);
	SET_TEXT(verdict->untested, "%s", side->is_refused ? "no" : "");
	if (side->at) {
		struct fired_fault fired = { .point = { .nth = nth } };

		SET_TEXT(fired.stack, "%s", nth == side->at ? "guilty" : "other");
		report_add_fired(verdict->report, &fired);
	}
	if (side->at ? nth == side->at : side->every && ++side->runs % side->every == 0)
		findings_add(&verdict->findings, "leak", "kernel", "cause", "a leak");
	return 0;
}

static enum comparison_result compare(struct side own, struct side other)
{
	static const char text[] = "ibv_open_device() fail(kalloc=3)\n";
	auto_scenario scenario = { 0 };
	auto_findings findings = { 0 };
	auto_comparison comparison = {
		.own = &own.runner,
		.other = &other.runner,
		.known = &(struct known){ .bug_count = 0 },
		.finding = findings_add(&findings, "leak", "kernel", "cause", "a leak"),
		.scenario = &scenario,
	};
	struct error error;

	own.runner.run = other.runner.run = run;
	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	assert_int_equal(compare_sides(&comparison, &error), 0);
	return comparison.result;
}

static void a_flaky_bug_of_both_sides_is_not_one_sided(void **state MAYBE_UNUSED)
{
	assert_int_equal(compare((struct side){ .every = 4 }, (struct side){ .every = 20 }),
			 ON_BOTH_SIDES);
	assert_int_equal(compare((struct side){ .every = 4 }, (struct side){ .every = 0 }),
			 ON_OWN_SIDE_ONLY);
	assert_int_equal(compare((struct side){ .every = 12 }, (struct side){ .every = 0 }),
			 TOO_SELDOM);
	assert_true(compare_runs_needed(3, 12) > 3 * compare_runs_needed(2, 2));
}

static void a_fault_whose_number_has_moved_is_matched_by_its_site(void **state MAYBE_UNUSED)
{
	assert_int_equal(compare((struct side){ .at = 3 }, (struct side){ .at = 40 }),
			 ON_BOTH_SIDES);
}

static void a_side_that_cannot_run_the_input_proves_nothing(void **state MAYBE_UNUSED)
{
	assert_int_equal(compare((struct side){ .every = 1 }, (struct side){ .is_refused = true }),
			 OTHER_SIDE_UNTESTED);
}

/* A side that crashes in one op, and else leaks in another. */
struct buggy_side {
	struct runner runner;
	const char *crashes_in, *leaks_in;
};

static bool has_op(const struct scenario *scenario, const char *op)
{
	for (size_t i = 0; op && i < scenario->count; i++)
		if (streq(call_op(&scenario->calls[i])->name, op))
			return true;
	return false;
}

static int run_buggy(struct runner *runner, const struct scenario *scenario,
		     unsigned int flags MAYBE_UNUSED, struct verdict *verdict,
		     struct error *error MAYBE_UNUSED)
{
	const struct buggy_side *side = (struct buggy_side *)runner;

	verdict_reset(verdict, scenario);
	verdict->report->head.ending = ENDING_DONE;
	if (has_op(scenario, side->crashes_in))
		findings_add(&verdict->findings, "kernel", "kernel", "crash", "a crash");
	else if (has_op(scenario, side->leaks_in))
		findings_add(&verdict->findings, "leak", "kernel", "cause", "a leak");
	return 0;
}

/* The base crashes in ibv_alloc_pd(), and the change has mended that. */
static enum comparison_result compare_behind_crash(const char *base_leaks_in,
						   const char *patched_leaks_in)
{
	static const char text[] = "c = ibv_open_device()\nibv_create_cq(c)\nibv_alloc_pd(c)\n";
	struct buggy_side base = { { run_buggy }, "ibv_alloc_pd", base_leaks_in };
	struct buggy_side patched = { { run_buggy }, NULL, patched_leaks_in };
	auto_scenario scenario = { 0 };
	auto_findings findings = { 0 };
	auto_comparison comparison = {
		.own = &patched.runner,
		.other = &base.runner,
		.known = &(struct known){ .bug_count = 0 },
		.finding = findings_add(&findings, "leak", "kernel", "cause", "a leak"),
		.scenario = &scenario,
	};
	struct error error;

	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	assert_int_equal(compare_sides(&comparison, &error), 0);
	assert_int_equal(comparison.result, HIDDEN_ON_OTHER_SIDE);
	assert_int_equal(unhide(&comparison, &error), 0);
	return comparison.result;
}

static void an_old_bug_behind_a_mended_crash_is_on_both_sides(void **state MAYBE_UNUSED)
{
	assert_int_equal(compare_behind_crash("ibv_create_cq", "ibv_create_cq"), ON_BOTH_SIDES);
}

static void a_new_bug_behind_or_in_place_of_a_mended_crash_is_new(void **state MAYBE_UNUSED)
{
	assert_int_equal(compare_behind_crash(NULL, "ibv_create_cq"), ON_OWN_SIDE_ONLY);
	assert_int_equal(compare_behind_crash(NULL, "ibv_alloc_pd"), ON_OWN_SIDE_ONLY);
}

static void shelve(const struct catalog *catalog, const char *shelf, struct finding *finding,
		   const char *text)
{
	auto_scenario scenario = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	assert_int_equal(catalog_add(catalog, shelf, finding, &scenario, "", &error), 0);
}

static void a_later_sighting_is_tried_when_the_first_did_not_come_back(void **state MAYBE_UNUSED)
{
	const struct catalog catalog = { dir, &(struct known){ .bug_count = 0 } };
	auto_findings findings = { 0 };
	struct finding *finding = findings_add(&findings, "leak", "kernel", "cause", "a leak");
	auto_free char *candidate = store_path(dir, SHELF_UNCONFIRMED, finding->id);
	auto_free char *path = path_join(candidate, FINDING_SCENARIO);
	auto_scenario stored = { 0 };
	struct error error;

	finding_set_next_step(finding, TRIAGE_CONFIRM);
	shelve(&catalog, SHELF_UNCONFIRMED, finding, "ibv_open_device() fail(kalloc=1)\n");
	shelve(&catalog, SHELF_LATER, finding, "ibv_open_device() fail(kalloc=2)\n");
	assert_int_equal(later_promote(&catalog, &error), 0);
	assert_int_equal(store_count(dir, SHELF_LATER), 1);
	finding_set_next_step(finding, TRIAGE_DONE);
	assert_int_equal(store_write_finding(candidate, finding, &error), 0);
	assert_int_equal(later_promote(&catalog, &error), 0);
	assert_int_equal(store_count(dir, SHELF_LATER), 0);
	assert_int_equal(scenario_load(path, &stored, &error), 0);
	assert_int_equal(stored.calls->faults->target, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(comments_and_white_space_are_no_code),
		cmocka_unit_test(a_removal_counts_for_its_neighbours),
		cmocka_unit_test(a_new_comment_beside_a_real_change_is_not_that_change),
		cmocka_unit_test(code_that_is_commented_out_is_a_change),
		cmocka_unit_test(a_line_knows_its_statement_its_function_and_its_branch),
		cmocka_unit_test(a_flaky_bug_of_both_sides_is_not_one_sided),
		cmocka_unit_test(a_fault_whose_number_has_moved_is_matched_by_its_site),
		cmocka_unit_test(a_side_that_cannot_run_the_input_proves_nothing),
		cmocka_unit_test(an_old_bug_behind_a_mended_crash_is_on_both_sides),
		cmocka_unit_test(a_new_bug_behind_or_in_place_of_a_mended_crash_is_new),
		cmocka_unit_test(a_later_sighting_is_tried_when_the_first_did_not_come_back),
	};
	int failed = !mkdtemp(dir) || cmocka_run_group_tests(tests, NULL, NULL);

	dir_remove(dir);
	return failed;
}
