/* How a guest's report becomes findings, also when the report is corrupt. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "base/rng.h"
#include "scenario/parse.h"
#include "triage/judge/judge.h"

#include <cmocka.h>

static const char objects[] = "ctx = ibv_open_device(dev=0)\n"
			      "pd = ibv_alloc_pd(ctx)\n"
			      "cq = ibv_create_cq(ctx) fail(alloc=1)\n"
			      "qp = ibv_create_qp(pd, cq, cq)\n"
			      "ibv_destroy_qp(qp)\n";

static struct scenario ran(struct verdict *verdict)
{
	struct scenario scenario = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("test", objects, strlen(objects), &scenario, &error), 0);
	verdict_reset(verdict, &scenario);
	verdict->report->head.ending = ENDING_DONE;
	return scenario;
}

static void add_leak(struct verdict *verdict, const char *resource, int born, enum leak_level level)
{
	struct leak leak = { .item.what = "x", .born = born, .level = level };

	SET_TEXT(leak.item.resource, "%s", resource);
	report_add_leak(verdict->report, &leak);
}

static void what_a_leak_keeps_alive_is_part_of_its_finding(void **state MAYBE_UNUSED)
{
	auto_verdict verdict = { 0 };
	auto_scenario scenario = ran(&verdict);

	add_leak(&verdict, "pool:pd", 1, LEAK_PAST_EXIT);
	add_leak(&verdict, "pool:qp", 3, LEAK_PAST_EXIT);
	add_leak(&verdict, "pool:cq", 2, LEAK_PAST_EXIT);
	add_leak(&verdict, "task", 0, LEAK_PAST_EXIT);
	judge(&scenario, &verdict);
	assert_int_equal(verdict.findings.count, 1);
	assert_string_equal(verdict.findings.at->title, "qp from ibv_create_qp is never freed");
	assert_string_equal(verdict.findings.at->blame, "kernel");
	assert_int_equal(json_array_size(json_object_get(verdict.findings.at->facts, "leaked")), 3);
}

static void
a_context_that_the_kernels_leak_keeps_open_is_not_the_librarys(void **state MAYBE_UNUSED)
{
	for (int unreleased = 0; unreleased < 2; unreleased++) {
		auto_verdict verdict = { 0 };
		auto_scenario scenario = ran(&verdict);

		add_leak(&verdict, "pool:qp", 3, LEAK_PAST_EXIT);
		add_leak(&verdict, "pool:uc", 0, LEAK_IN_PROCESS);
		verdict.report->leaks[1].unreleased = unreleased;
		judge(&scenario, &verdict);
		assert_int_equal(verdict.findings.count, unreleased ? 1 : 2);
		assert_string_equal(verdict.findings.at->blame, "kernel");
	}
}

static void
a_leaked_context_takes_its_descriptors_whichever_call_made_them(void **state MAYBE_UNUSED)
{
	static const struct {
		const char *target;
		size_t findings;
	} cases[] = {
		{ "/dev/infiniband/uverbs0", 1 },
		{ "anon_inode:[infinibandevent]", 1 },
		{ "socket", 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_verdict verdict = { 0 };
		auto_scenario scenario = ran(&verdict);

		add_leak(&verdict, "pool:uc", NO_CALL, LEAK_IN_PROCESS);
		add_leak(&verdict, "fd", 1, LEAK_IN_PROCESS);
		SET_TEXT(verdict.report->leaks[1].item.what, "%s", cases[i].target);
		judge(&scenario, &verdict);
		assert_int_equal(verdict.findings.count, cases[i].findings);
	}
}

static void a_leak_in_a_failed_call_is_named_by_the_fault_site(void **state MAYBE_UNUSED)
{
	auto_verdict verdict = { 0 };
	auto_scenario scenario = ran(&verdict);

	report_add_fired(verdict.report, &(struct fired_fault){
						 .point = { .call = 2, .function = "calloc" },
						 .stack = "librxe.so+0x1234 ibv_create_cq",
					 });
	add_leak(&verdict, "fd", 2, LEAK_IN_PROCESS);
	judge(&scenario, &verdict);
	assert_string_equal(
		verdict.findings.at->title,
		"fd from ibv_create_cq is never closed when calloc in ibv_create_cq fails");
	assert_string_equal(verdict.findings.at->blame, "library");
}

static void a_destroy_that_waits_for_a_reference_is_a_leak_of_that_object(void **state MAYBE_UNUSED)
{
	auto_verdict verdict = { 0 };
	auto_scenario scenario = ran(&verdict);
	struct report_head *head = &verdict.report->head;

	*head = (struct report_head){ .ending = ENDING_STUCK,
				      .at_call = 4,
				      .at_op = op_find("ibv_destroy_qp"),
				      .stack = "__rxe_cleanup rxe_destroy_qp ib_destroy_qp_user" };
	judge(&scenario, &verdict);

	json_t *leaked = json_array_get(json_object_get(verdict.findings.at->facts, "leaked"), 0);

	assert_string_equal(json_text(leaked, "resource"), "ref");
	assert_string_equal(json_text(json_object_get(leaked, "made_by"), "op"), "ibv_create_qp");
}

static void what_follows_memory_corruption_is_no_finding_of_its_own(void **state MAYBE_UNUSED)
{
	static const struct {
		const char *first;
		size_t findings;
	} cases[] = {
		{ "BUG: KASAN: slab-use-after-free in one+0x1/0x9\n====================\n", 1 },
		{ "refcount_t: underflow; use-after-free.\n", 1 },
		{ "list_del corruption. next is NULL\n", 1 },
		{ "GID entry ref leak for index 1\n", 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_verdict verdict = { 0 };
		auto_scenario scenario = ran(&verdict);

		text_printf(&verdict.log, "%sunregister_netdevice: waiting for veth0\n",
			    cases[i].first);
		add_leak(&verdict, "pool:pd", 1, LEAK_PAST_EXIT);
		judge(&scenario, &verdict);
		assert_int_equal(verdict.findings.count, cases[i].findings);
	}
}

static void a_run_that_never_ended_is_not_clean(void **state MAYBE_UNUSED)
{
	for (enum guest_fate fate = GUEST_ALIVE; fate <= GUEST_SILENT; fate++) {
		auto_verdict verdict = { 0 };
		auto_scenario scenario = ran(&verdict);

		scenario.calls[2].fault_count = 0;
		verdict.report->head.ending = ENDING_NONE;
		verdict.guest_fate = fate;
		judge(&scenario, &verdict);
		assert_int_equal(verdict.findings.count, fate == GUEST_SILENT);
		assert_int_equal(!*verdict.untested, fate == GUEST_SILENT);
	}
}

static void a_pile_that_could_not_be_listed_is_untested(void **state MAYBE_UNUSED)
{
	for (int overflowed = 0; overflowed < 2; overflowed++) {
		auto_verdict verdict = { 0 };
		auto_scenario scenario = ran(&verdict);

		scenario.calls[2].fault_count = 0;
		verdict.report->head.pile_overflowed = overflowed;
		judge(&scenario, &verdict);
		assert_int_equal(!!*verdict.untested, overflowed);
	}
}

/* Overwrites bytes at random, mostly with small numbers so that some indexes stay in range. */
static void scribble(struct rng *rng, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] =
			rng_percent(rng, 70) ? 0 : rng_below(rng, rng_percent(rng, 70) ? 6 : 256);
}

static void any_report_gives_findings_that_are_plain_text(void **state MAYBE_UNUSED)
{
	auto_free struct report *wild = xcalloc(1, sizeof(*wild));
	struct rng rng = { .seed = 1 };
	size_t findings = 0;

	for (int round = 0; round < 200; round++) {
		auto_verdict verdict = { 0 };
		auto_scenario scenario = ran(&verdict);
		auto_text text = { 0 };

		scribble(&rng, (uint8_t *)wild, sizeof(wild->head) + 8 * sizeof(wild->calls[0]));
		scribble(&rng, (uint8_t *)wild->fired, 8 * sizeof(wild->fired[0]));
		scribble(&rng, (uint8_t *)wild->leaks, 8 * sizeof(wild->leaks[0]));
		report_import(verdict.report, wild, &scenario);
		judge(&scenario, &verdict);
		for (size_t i = 0; i < verdict.findings.count; i++, findings++)
			finding_describe(&verdict.findings.at[i], &text);
		for (const char *at = text_str(&text); *at; at++)
			assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
	}
	assert_true(findings > 100);
}

static void after_a_failed_copy_only_the_kernel_is_judged(void **state MAYBE_UNUSED)
{
	for (int is_copy = 0; is_copy < 2; is_copy++) {
		auto_verdict verdict = { 0 };
		auto_scenario scenario = ran(&verdict);
		enum fault_kind kind = is_copy ? FAULT_COPYOUT : FAULT_KPAGE;

		scenario.calls[2].faults[0].kind = kind;
		report_add_fired(verdict.report,
				 &(struct fired_fault){ .point = { .call = 2, .kind = kind } });
		verdict.report->head.ending = ENDING_CRASH;
		add_leak(&verdict, "pool:cq", 2, LEAK_IN_PROCESS);
		add_leak(&verdict, "pinned", 1, LEAK_PAST_EXIT);
		judge(&scenario, &verdict);
		assert_int_equal(verdict.findings.count, is_copy ? 1 : 3);
		assert_true(verdict_blames_kernel(&verdict));
	}
}

static void an_object_and_its_parts_are_one_pile(void **state MAYBE_UNUSED)
{
	auto_verdict verdict = { 0 };
	auto_scenario scenario = ran(&verdict);

	add_leak(&verdict, "pile", NO_CALL, LEAK_PAST_EXIT);
	add_leak(&verdict, "pile", NO_CALL, LEAK_PAST_EXIT);
	SET_TEXT(verdict.report->leaks[1].item.what, "another");
	judge(&scenario, &verdict);
	assert_int_equal(verdict.findings.count, 1);
	assert_string_equal(verdict.findings.at->title, "objects from another pile up");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_a_leak_keeps_alive_is_part_of_its_finding),
		cmocka_unit_test(a_context_that_the_kernels_leak_keeps_open_is_not_the_librarys),
		cmocka_unit_test(a_leaked_context_takes_its_descriptors_whichever_call_made_them),
		cmocka_unit_test(a_leak_in_a_failed_call_is_named_by_the_fault_site),
		cmocka_unit_test(a_destroy_that_waits_for_a_reference_is_a_leak_of_that_object),
		cmocka_unit_test(what_follows_memory_corruption_is_no_finding_of_its_own),
		cmocka_unit_test(after_a_failed_copy_only_the_kernel_is_judged),
		cmocka_unit_test(an_object_and_its_parts_are_one_pile),
		cmocka_unit_test(a_run_that_never_ended_is_not_clean),
		cmocka_unit_test(a_pile_that_could_not_be_listed_is_untested),
		cmocka_unit_test(any_report_gives_findings_that_are_plain_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
