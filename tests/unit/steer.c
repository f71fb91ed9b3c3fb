/* What `check` runs next, once an input has come near the change. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "host/generate/near_pool.h"
#include "host/generate/near_sweep.h"
#include "host/generate/steer.h"
#include "scenario/parse.h"

#include <cmocka.h>

static struct generator generator = { .rng.seed = 1, .capabilities = UINT32_MAX };

static struct scenario parsed(const char *text)
{
	struct scenario scenario = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	return scenario;
}

static bool maps_disk(const struct scenario *scenario)
{
	for (size_t i = 0; i < scenario->count; i++)
		if (streq(call_op(&scenario->calls[i])->name, "rnbd_map"))
			return true;
	return false;
}

/* The call reached the changed function, and made this many allocations. */
static void offer(struct near_sweeps *sweeps, const struct scenario *scenario, uint32_t count)
{
	auto_verdict verdict = { 0 };

	verdict_reset(&verdict, scenario);
	verdict.report->calls[0].nearness = NEAR_FUNCTION;
	for (uint32_t nth = 1; nth <= count; nth++)
		report_add_point(verdict.report,
				 &(struct fault_point){ .kind = FAULT_KALLOC, .nth = nth });
	near_sweeps_offer(sweeps, scenario, verdict.report, NEAR_FUNCTION);
}

/* Runs one step, on a call that really has @count points. Returns its number, or 0 at the end. */
static uint32_t step(struct near_sweeps *sweeps, uint32_t count)
{
	auto_scenario scenario = { 0 };
	auto_verdict verdict = { 0 };

	if (!near_sweeps_next(sweeps, &generator, &scenario))
		return 0;
	verdict_reset(&verdict, &scenario);
	verdict.report->head.ending = ENDING_DONE;
	verdict.report->calls[0].status = CALL_FAILED;
	verdict.report->calls[0].fired = scenario.calls->faults->target <= count;
	near_sweeps_charge(sweeps, MILLISECONDS(200));
	near_sweeps_note_result(sweeps, &scenario, verdict.report);
	return scenario.calls->faults->target;
}

static void several_inputs_with_one_call_do_not_slow_its_sweep(void **state MAYBE_UNUSED)
{
	static struct near_sweeps sweeps;
	auto_scenario scenario = parsed("rnbd_map()\n");

	offer(&sweeps, &scenario, 300);
	offer(&sweeps, &scenario, 303);
	offer(&sweeps, &scenario, 400);
	assert_int_equal(sweeps.count, 2);
	for (uint32_t nth = 1; nth <= 300; nth++)
		assert_int_equal(step(&sweeps, 400), nth);
}

static void a_sweep_leaves_off_where_its_faults_no_longer_fire(void **state MAYBE_UNUSED)
{
	static struct near_sweeps sweeps;
	auto_scenario scenario = parsed("rnbd_map()\n");
	unsigned int tries[301] = { 0 };

	offer(&sweeps, &scenario, 300);
	for (uint32_t nth; (nth = step(&sweeps, 10));)
		tries[nth]++;
	assert_int_equal(tries[1], 3);
	assert_int_equal(tries[10], 3);
	assert_int_equal(tries[20], 0);
}

/* "grow" makes the 2nd and the 60th allocation, which a number that drifts could step over. */
static void a_long_calls_later_points_fail_by_their_site(void **state MAYBE_UNUSED)
{
	static struct near_sweeps sweeps;
	auto_scenario scenario = parsed("rnbd_map()\n");
	auto_text taken = { 0 };

	offer(&sweeps, &scenario, 300);
	for (int i = 0; i < 5; i++) {
		auto_scenario next = { 0 };
		auto_verdict verdict = { 0 };

		assert_true(near_sweeps_next(&sweeps, &generator, &next));

		const struct fault *fault = next.calls->faults;
		struct fired_fault fired = { .stack = "grow" };

		text_printf(&taken, "%s%u ", fault->site, fault->target);
		verdict_reset(&verdict, &next);
		verdict.report->head.ending = ENDING_DONE;
		verdict.report->calls[0].status = CALL_FAILED;
		if (fault->target == 2)
			report_add_fired(verdict.report, &fired);
		verdict.report->calls[0].fired |= !*fault->site;
		near_sweeps_note_result(&sweeps, &next, verdict.report);
	}
	assert_string_equal(text_str(&taken), "1 2 grow2 grow3 3 ");
}

static void mutants_keep_the_costly_call_that_came_near(void **state MAYBE_UNUSED)
{
	static struct near_pool pool;
	auto_scenario scenario = parsed("disk = rnbd_map()\nrnbd_read(disk)\n");
	int kept = 0;

	generator.warm_only = true;
	near_pool_offer(&pool, &scenario, NEAR_FUNCTION, NEAR_FUNCTION, SECONDS(1));
	for (int i = 0; i < 100; i++) {
		auto_scenario mutant = { 0 };

		assert_true(near_pool_draw(&pool, &generator, &mutant));
		kept += maps_disk(&mutant);
	}
	assert_true(kept > 70);
}

static void an_input_that_came_near_with_a_fault_runs_without_it(void **state MAYBE_UNUSED)
{
	static struct campaign campaign = {
		.settings = { .vms = 1, .empty_corpus = true, .work = "/nonexistent" }
	};
	static struct known known;
	static struct budget budget = { .known = &known };
	static struct steering *volatile steering;
	auto_scenario faulted = parsed("rnbd_map() fail(kalloc=305)\n"), next = { 0 };
	auto_verdict verdict = { 0 };

	steering = steering_new(&campaign, 0, &budget, NULL);
	steering_charge(steering, SECONDS(1));
	verdict_reset(&verdict, &faulted);
	findings_add(&verdict.findings, "kernel", "kernel", "cause", "a listed bug");
	steering_learn(steering, &faulted, &verdict, NEAR_FUNCTION);
	assert_true(steering_next(steering, &generator, &next));
	assert_true(maps_disk(&next));
	assert_false(scenario_has_faults(&next));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(several_inputs_with_one_call_do_not_slow_its_sweep),
		cmocka_unit_test(a_sweep_leaves_off_where_its_faults_no_longer_fire),
		cmocka_unit_test(a_long_calls_later_points_fail_by_their_site),
		cmocka_unit_test(mutants_keep_the_costly_call_that_came_near),
		cmocka_unit_test(an_input_that_came_near_with_a_fault_runs_without_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
