#include <setjmp.h>
#include <stdarg.h>

#include "base/file.h"
#include "base/rng.h"
#include "triage/judge/kernel_report.h"

#include <cmocka.h>

#define WARNING                                                                           \
	"------------[ cut here ]------------\n"                                          \
	"WARNING: CPU: 0 PID: 7 at lib/a.c:12 helper+0x10/0x20\n"                         \
	"Call Trace:\n <TASK>\n ? guess+0x1/0x9 [ib_core]\n"                              \
	" guilty.isra.0.cold+0x5/0x9 [rdma_rxe]\n caller+0x5/0x9 [ib_uverbs]\n </TASK>\n" \
	"---[ end trace 0000000000000000 ]---\n"

/* @expected has the title of each report in @log on its own line; "!" marks a fatal one. */
static void expect_titles(const char *log, const char *expected)
{
	auto_text titles = { 0 };
	struct kernel_report report;

	for (size_t offset = 0; kernel_report_next(log, &offset, &report);)
		text_printf(&titles, "%s%s\n", report.fatal ? "!" : "", report.title);
	assert_string_equal(text_str(&titles), expected);
}

/* Serial consoles of guests from `kernel build`. demo_* is a module with deliberate bugs. */
static const struct {
	const char *name;
	const char *titles;
} saved[] = {
	{ "allocation-faults", "" },
	{ "bug-then-panic", "!kernel BUG in demo_bug\n" },
	{ "debug-objects", "ODEBUG: free active in demo_odebug\n" },
	{ "gid-leak", "GID reference leak in gid_table_release_one\n" },
	{ "hung-task", "task hung in _destroy_id\n" },
	{ "inlined-oops", "!NULL pointer dereference in rxe_invalidate_mw\n" },
	{ "kasan", "KASAN: slab-use-after-free Read in provoke_use_after_free\n" },
	{ "list-corruption", "list corruption in demo_list\n" },
	{ "lock-order", "possible deadlock in provoke_lock_order\n" },
	{ "null-pointer", "!NULL pointer dereference in demo_null\n" },
	{ "page-fault", "!bad page fault in demo_page\n" },
	{ "panic", "!panic: gave up after in demo_panic\n" },
	{ "panic-on-warn", "!WARNING in provoke_warning\n" },
	{ "protection-fault", "!general protection fault in demo_gpf\n" },
	{ "rcu-stall", "RCU stall in demo_stall\n" },
	{ "refcount", "refcount: underflow in demo_refcount\n" },
	{ "slab-cache", "slab cache still has objects in demo_cache\n" },
	{ "sleep-in-atomic", "sleeping in atomic context in demo_sleep\n" },
	{ "warning-7.3", "WARNING in provoke_warning\n" },
	{ "warning-outside-rdma", "WARNING in provoke_warning\n" },
	{ "warning-then-oops",
	  "WARNING in __rxe_cleanup\n!NULL pointer dereference in destroy_con_cq_qp\n" },
};

static void saved_logs_give_their_titles(void **state MAYBE_UNUSED)
{
	for (size_t i = 0; i < ARRAY_SIZE(saved); i++) {
		auto_free char *path =
			xasprintf(TESTS_DIR "/data/kernel-logs/%s.log", saved[i].name);
		auto_text log = { 0 };
		struct error error;

		assert_int_equal(file_read(path, 1 << 20, &log, &error), 0);
		expect_titles(text_str(&log), saved[i].titles);
	}
}

static void the_first_reliable_rdma_frame_is_guilty(void **state MAYBE_UNUSED)
{
	struct kernel_report report;
	size_t offset = 0;

	assert_true(kernel_report_next("before\n" WARNING "after\n", &offset, &report));
	assert_string_equal(report.type, "WARNING");
	assert_string_equal(report.frame, "guilty");
	assert_string_equal(report.title, "WARNING in guilty");
	assert_int_equal(report.start, strlen("before\n"));
	assert_int_equal(report.end, strlen("before\n" WARNING));
	assert_int_equal(offset, report.end);
}

static void prefixes_and_line_ends_do_not_matter(void **state MAYBE_UNUSED)
{
	static const char *const prefixes[] = { "[   12.345678] ", "<4>[    1.000000][  T123] ",
						"4,512,1234567,-;", "\r[123456.000001] ",
						"output[    2.000000] " };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		char lines[] = WARNING, *rest = lines;
		auto_text log = { 0 };

		for (const char *line; (line = strsep(&rest, "\n"));)
			text_printf(&log, "%s%s\r\n", prefixes[i], line);
		expect_titles(log.data, "WARNING in guilty\n");
	}
}

static void ordinary_errors_are_no_report(void **state MAYBE_UNUSED)
{
	expect_titles("", "");
	expect_titles("rxe0: rxe_create_cq: returned err = -12\n"
		      "infiniband rxe0: RDMA CMA: cma_listen_on_dev, error -98\n"
		      "WARNING: Unprivileged eBPF is enabled\n"
		      "rdma_rxe: DEBUG: not a BUG: at all\n",
		      "");
}

static void a_stuck_device_and_a_stuck_cpu_are_reports(void **state MAYBE_UNUSED)
{
	expect_titles("unregister_netdevice: waiting for v0 to become free. Usage count = 2\n"
		      "ref_tracker: v0@000000001 has 1/1 users at\n"
		      "     ref_tracker_alloc+0x1/0x9\n     holder+0x1/0x9 [rdma_cm]\n",
		      "netdevice reference leak in holder\n");
	expect_titles("watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [a:1]\n"
		      "RIP: 0010:spinner+0x1/0x9 [siw]\n",
		      "soft lockup in spinner\n");
}

#define STACK "Call Trace:\n <TASK>\n guilty+0x1/0x9 [ib_cm]\n </TASK>\n"

/* Each opening is as the kernel's source formats it. */
static void rarer_reports_are_found_too(void **state MAYBE_UNUSED)
{
	static const char *const cases[][2] = {
		{ "INFO: task a:1 blocked in I/O wait for more than 9 seconds.\n" STACK,
		  "task hung in guilty\n" },
		{ "cm_destroy_id_wait_timeout: cm_id=00000000c0ffee00 timed out. state 5 -> 0, refcnt=1\n",
		  "cm_id is still referenced when destroyed\n" },
		{ "infiniband rxe0: BUG: RESTRACK detected leak of resources\n",
		  "restrack resource leak\n" },
		{ "softirq: huh, entered softirq 3 NET_RX 00000000c0ffee00 with preempt_count 00000100, exited with 00000101?\n",
		  "softirq changed the preempt count\n" },
		{ "kobject: kobject (00000000c0ffee00): tried to init an initialized object, something is seriously wrong.\n" STACK,
		  "kobject initialized twice in guilty\n" },
		{ "WARNING: at guilty+0x1/0x9 [siw], CPU#0: a/1\n", "WARNING in guilty\n" },
		{ "WARNING: bad contention detected!\n" STACK,
		  "lockdep: bad contention in guilty\n" },
		{ "watchdog: CPU0: Watchdog detected hard LOCKUP on cpu 0\n" STACK,
		  "hard lockup in guilty\n" },
		{ "BUG: KFENCE: use-after-free read in guilty+0x1/0x9 [siw]\n\n guilty+0x1/0x9 [siw]\n",
		  "KFENCE: use-after-free read in guilty\n" },
		{ "BUG: KMSAN: uninit-value in guilty+0x1/0x9 [siw]\n" STACK,
		  "KMSAN: uninit-value in guilty\n" },
		{ "BUG: KCSAN: data-race in guilty [siw] / other [siw]\n" STACK,
		  "KCSAN: data-race in guilty\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_titles(cases[i][0], cases[i][1]);
}

static void the_stack_leaves_out_who_allocated_the_memory(void **state MAYBE_UNUSED)
{
	struct kernel_report report;
	size_t offset = 0;

	assert_true(kernel_report_next(
		"BUG: KASAN: double-free in inner+0x1/0x9 [siw]\n <TASK>\n"
		" kfree+0x1/0x9\n inner+0x1/0x9 [siw]\n ? guess+0x1/0x9 [siw]\n outer+0x1/0x9 [ib_core]\n </TASK>\n"
		"Allocated by task 1:\n owner+0x1/0x9 [siw]\n",
		&offset, &report));
	assert_int_equal(report.depth, 2);
	assert_string_equal(report.stack[0], "inner");
	assert_string_equal(report.stack[1], "outer");
}

#define INTERRUPTED                                                                                 \
	" <IRQ>\n timer_work+0x1/0x9\n </IRQ>\n <TASK>\n asm_sysvec_apic_timer_interrupt+0x1/0x9\n" \
	"RIP: 0010:running+0x1/0x9 [siw]\n caller+0x1/0x9 [ib_core]\n </TASK>\n"

static void interrupted_code_is_guilty_only_of_a_stall(void **state MAYBE_UNUSED)
{
	expect_titles("WARNING: CPU: 0 PID: 1 at a.c:1\n" INTERRUPTED, "WARNING in timer_work\n");
	expect_titles("BUG: KASAN: double-free in timer_work+0x1/0x9\n" INTERRUPTED
		      "Allocated by task 1:\n owner+0x1/0x9 [siw]\n====================\n",
		      "KASAN: double-free in owner\n");
	expect_titles("watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [a:1]\n" INTERRUPTED,
		      "soft lockup in running\n");
}

static void neighbours_stay_apart(void **state MAYBE_UNUSED)
{
	expect_titles(WARNING WARNING, "WARNING in guilty\nWARNING in guilty\n");
	expect_titles("infiniband rxe0: GID entry ref leak for index 1 ref=2\n" WARNING,
		      "GID reference leak\nWARNING in guilty\n");
	expect_titles(WARNING "Kernel panic - not syncing: Out of memory: 12 left\n",
		      "WARNING in guilty\n!panic: Out of memory\n");
}

static void a_report_that_was_cut_short_does_not_swallow_the_next(void **state MAYBE_UNUSED)
{
	expect_titles("INFO: task a:1 blocked for more than 9 seconds.\n"
		      " schedule+0x1/0x9\n waiter+0x1/0x9\n" WARNING "BUG: KASAN: double-free in",
		      "task hung in waiter\nWARNING in guilty\nKASAN: double-free\n");
}

static void a_huge_name_is_cut_to_fit(void **state MAYBE_UNUSED)
{
	auto_text log = { 0 };
	struct kernel_report report;
	size_t offset = 0;

	text_printf(&log, "kernel BUG at a.c:1!\n f%0900d+0x1/0x2 [siw]\n%01000000d", 0, 0);
	assert_true(kernel_report_next(log.data, &offset, &report));
	assert_int_equal(strlen(report.frame), sizeof(report.frame) - 1);
	assert_int_equal(offset, log.length);
}

static void damaged_logs_give_ordered_reports_with_plain_titles(void **state MAYBE_UNUSED)
{
	struct rng rng = { .seed = 1 };
	size_t reports = 0;

	for (int round = 0; round < 300; round++) {
		auto_free char *log = xstrdup(WARNING "refcount_t: underflow\n" WARNING WARNING);
		size_t length = strlen(log), offset = 0;
		struct kernel_report report;

		for (int i = 0; i < 12; i++)
			log[rng_below(&rng, length)] = (char)rng_next(&rng);
		for (size_t end = 0; kernel_report_next(log, &offset, &report); end = offset) {
			assert_in_range(report.start, end, report.end - 1);
			assert_true(report.end <= strlen(log));
			for (const char *at = report.title; *at; at++)
				assert_in_range(*at, ' ', '~');
			reports++;
		}
	}
	assert_true(reports > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saved_logs_give_their_titles),
		cmocka_unit_test(the_first_reliable_rdma_frame_is_guilty),
		cmocka_unit_test(prefixes_and_line_ends_do_not_matter),
		cmocka_unit_test(ordinary_errors_are_no_report),
		cmocka_unit_test(a_stuck_device_and_a_stuck_cpu_are_reports),
		cmocka_unit_test(rarer_reports_are_found_too),
		cmocka_unit_test(the_stack_leaves_out_who_allocated_the_memory),
		cmocka_unit_test(interrupted_code_is_guilty_only_of_a_stall),
		cmocka_unit_test(neighbours_stay_apart),
		cmocka_unit_test(a_report_that_was_cut_short_does_not_swallow_the_next),
		cmocka_unit_test(a_huge_name_is_cut_to_fit),
		cmocka_unit_test(damaged_logs_give_ordered_reports_with_plain_titles),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
