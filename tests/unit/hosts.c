/* Pauses and speeds, on made-up clocks. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>

#include "base/speed.h"
#include "host/vm/pause.h"
#include "triage/judge/pause.h"

#include <cmocka.h>

static struct pause_sample at(int seconds, int suspended, int event)
{
	return (struct pause_sample){ SECONDS(seconds), SECONDS(suspended), event };
}

static void a_late_tick_is_a_pause_and_an_idle_guest_is_not(void **state MAYBE_UNUSED)
{
	struct pause_watch watch = { 0 };

	pause_begin(&watch, at(1, 0, 0));
	pause_begin(&watch, at(100, 0, 0));
	assert_int_equal(pause_tick(&watch, at(101, 0, 0)), SECONDS(1));
	assert_false(watch.noticed);
	assert_int_equal(pause_tick(&watch, at(130, 0, 0)), 0);
	assert_true(watch.noticed);
}

static void a_stop_or_a_suspension_between_waits_is_a_pause(void **state MAYBE_UNUSED)
{
	const struct pause_sample later[] = { at(100, 90, 0), at(100, 0, CLD_CONTINUED) };

	for (size_t i = 0; i < ARRAY_SIZE(later); i++) {
		struct pause_watch watch = { 0 };

		pause_begin(&watch, at(1, 0, 0));
		pause_begin(&watch, later[i]);
		assert_true(watch.noticed);
	}
}

static void no_time_passes_while_qemu_is_stopped(void **state MAYBE_UNUSED)
{
	struct pause_watch watch = { 0 };

	pause_begin(&watch, at(1, 0, 0));
	assert_int_equal(pause_tick(&watch, at(2, 0, CLD_STOPPED)), 0);
	assert_int_equal(pause_tick(&watch, at(3, 0, 0)), 0);
	assert_int_equal(pause_tick(&watch, at(4, 0, CLD_CONTINUED)), 0);
	assert_true(watch.noticed);
}

static void a_pause_excuses_a_hang_but_no_crash(void **state MAYBE_UNUSED)
{
	auto_verdict verdict = { 0 };

	assert_false(judge_paused_run(&verdict));
	findings_add(&verdict.findings, "hang", "kernel", "hang", "hang");
	assert_true(judge_paused_run(&verdict));
	assert_int_equal(verdict.findings.count, 0);
	assert_non_null(strstr(verdict.untested, "paused"));
	findings_add(&verdict.findings, "crash", "library", "crash", "crash");
	assert_false(judge_paused_run(&verdict));
	assert_int_equal(verdict.findings.count, 1);
}

static void times_follow_the_speed_but_not_its_noise(void **state MAYBE_UNUSED)
{
	assert_int_equal(speed_scale(160, SPEED_REFERENCE_NS / 3), 160);
	assert_int_equal(speed_scale(160, SPEED_REFERENCE_NS * 3), 160);
	assert_int_equal(speed_scale(160, SPEED_REFERENCE_NS / 20), 10);
	assert_int_equal(speed_scale(160, SPEED_REFERENCE_NS * 5), 640);
	assert_int_equal(speed_scale(1, SPEED_REFERENCE_NS / 20), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_late_tick_is_a_pause_and_an_idle_guest_is_not),
		cmocka_unit_test(a_stop_or_a_suspension_between_waits_is_a_pause),
		cmocka_unit_test(no_time_passes_while_qemu_is_stopped),
		cmocka_unit_test(a_pause_excuses_a_hang_but_no_crash),
		cmocka_unit_test(times_follow_the_speed_but_not_its_noise),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
