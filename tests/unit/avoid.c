/* How a campaign steers away from the findings that it already has. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "host/generate/avoid.h"
#include "scenario/parse.h"

#include <cmocka.h>

static struct scenario with_domain(const char *more)
{
	auto_free char *text = xasprintf("c = ibv_open_device()\npd = ibv_alloc_pd(c)\n%s", more);
	struct scenario scenario = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	return scenario;
}

static void only_the_rare_trait_is_banned_and_only_for_a_while(void **state MAYBE_UNUSED)
{
	auto_scenario usual = with_domain("ibv_reg_mr(pd)\n");
	auto_scenario guilty = with_domain("ibv_reg_mr(pd) fail(alloc=2)\n");
	auto_scenario alike = with_domain("ibv_alloc_mw(pd)\nibv_reg_mr(pd) fail(alloc=2)\n");
	auto_scenario other = with_domain("ibv_reg_mr(pd) fail(alloc=1)\n");
	struct avoidance *avoidance = avoidance_new();

	avoidance_note_clean(avoidance, &usual);
	avoidance_note_waste(avoidance, &guilty, "bug", SECONDS(1), SECONDS(100));
	assert_true(avoidance_bans(avoidance, &alike, SECONDS(101)));
	assert_false(avoidance_bans(avoidance, &usual, SECONDS(101)));
	assert_false(avoidance_bans(avoidance, &other, SECONDS(101)));
	assert_false(avoidance_bans(avoidance, &alike, SECONDS(1000)));
	avoidance_free(avoidance);
}

static void what_most_clean_runs_share_is_never_banned(void **state MAYBE_UNUSED)
{
	auto_scenario usual = with_domain("ibv_reg_mr(pd)\n");
	struct avoidance *avoidance = avoidance_new();

	for (int i = 0; i < 100; i++)
		avoidance_note_clean(avoidance, &usual);
	avoidance_note_waste(avoidance, &usual, "a flaky bug", SECONDS(1), SECONDS(100));
	assert_false(avoidance_bans(avoidance, &usual, SECONDS(101)));
	avoidance_free(avoidance);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_rare_trait_is_banned_and_only_for_a_while),
		cmocka_unit_test(what_most_clean_runs_share_is_never_banned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
