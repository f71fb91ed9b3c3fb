/* What a worker runs next, and what it learns from that. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "host/generate/chooser.h"
#include "host/generate/edges.h"
#include "host/generate/feedback.h"
#include "host/generate/untried.h"
#include "scenario/parse.h"
#include "work.h"

#include <cmocka.h>

#define DOMAIN "warm_up()\nctx = ibv_open_device()\npd = ibv_alloc_pd(ctx)\n"

static struct campaign campaign;

static struct scenario parsed(const char *text)
{
	struct scenario scenario = { 0 };
	struct error error;

	assert_int_equal(scenario_parse("test", text, strlen(text), &scenario, &error), 0);
	return scenario;
}

static void run_well(const struct scenario *scenario, struct verdict *verdict)
{
	verdict_reset(verdict, scenario);
	verdict->report->head.has_edges = true;
	for (size_t i = 0; i < scenario->count; i++)
		verdict->report->calls[i].status = CALL_OK;
}

/* Each letter of @origins is a point, and equal letters come from the same code. */
static void add_points(struct report *report, uint16_t call, enum fault_kind kind,
		       const char *origins)
{
	for (uint32_t nth = 1; origins[nth - 1]; nth++)
		report_add_point(report, &(struct fault_point){ .call = call,
								.kind = kind,
								.nth = nth,
								.origin = origins[nth - 1] });
}

static void open_chooser(struct chooser *chooser, const char *work)
{
	static const struct known none;
	static struct guest guest = { .hello.capabilities = UINT32_MAX };

	memset(&campaign, 0, sizeof(campaign));
	SET_TEXT(campaign.settings.work, "%s", work);
	campaign.settings.empty_corpus = true;
	chooser_open(chooser, &campaign, 0, &guest, &none);
}

static struct function_names names;

static struct walks *new_walks(void)
{
	memset(&campaign, 0, sizeof(campaign));
	return walks_new(campaign.walk_tries, &names);
}

/* Offers a run of @text whose last call has these allocations. */
static void offer(struct walks *walks, const char *text, const char *origins)
{
	auto_scenario scenario = parsed(text);
	auto_verdict verdict = { 0 };

	run_well(&scenario, &verdict);
	for (size_t i = 0; i < scenario.count; i++)
		verdict.report->calls[i].fired = scenario.calls[i].fault_count;
	add_points(verdict.report, scenario.count - 1, FAULT_KALLOC, origins);
	add_points(verdict.report, scenario.count - 1, FAULT_ALLOC, "xyz");
	walks_offer(walks, &scenario, verdict.report);
}

/* Takes all steps, and expects their points' numbers, with a + after a sticky one. */
static void expect_steps(struct walks *walks, const char *expected)
{
	auto_text taken = { 0 };

	for (struct scenario step; walks_next(walks, &step); scenario_free(&step)) {
		const struct call *call = &step.calls[step.count - 1];

		assert_int_equal(call->fault_count, 1);
		assert_int_equal(call->faults->kind, FAULT_KALLOC);
		text_printf(&taken, "%u%s ", call->faults->target, call->faults->sticky ? "+" : "");
	}
	assert_string_equal(text_str(&taken), expected);
}

static void note_failure(struct walks *walks, char origin)
{
	auto_scenario scenario = parsed(DOMAIN);
	auto_verdict verdict = { 0 };

	run_well(&scenario, &verdict);
	report_add_fired(verdict.report, &(struct fired_fault){ .point = { .kind = FAULT_KALLOC,
									   .origin = origin } });
	walks_note_fired(walks, &scenario, verdict.report, false);
}

static void each_origin_is_failed_before_any_is_failed_again(void **state MAYBE_UNUSED)
{
	struct walks *walks = new_walks();

	offer(walks, DOMAIN, "abbbbbc");
	offer(walks, DOMAIN, "abbbbbc");
	expect_steps(walks, "1 2 7 3 6 1+ 2+ 7+ ");
	note_failure(walks, 'a');
	note_failure(walks, 'b');
	note_failure(walks, 'c');
	offer(walks, DOMAIN, "abbbbbc");
	expect_steps(walks, "");
	offer(walks, DOMAIN "ibv_reg_mr(pd)\n", "ad");
	expect_steps(walks, "2 2+ 1 ");
	walks_free(walks);
}

static void a_point_is_counted_within_its_function(void **state MAYBE_UNUSED)
{
	static struct code_function functions[] = { { "first", 0, 100 }, { "second", 100, 200 } };
	static const uint32_t offsets[] = { 10, 110, 20, 300 };
	static const struct image image;
	auto_scenario scenario = parsed(DOMAIN);
	auto_verdict verdict = { 0 };
	auto_text taken = { 0 };
	struct walks *walks = new_walks();

	names.image = &image;
	names.modules[0].is_read = true;
	names.modules[0].map = (struct code_map){ .functions = functions, .function_count = 2 };
	run_well(&scenario, &verdict);
	add_points(verdict.report, scenario.count - 1, FAULT_COPYOUT, "abcd");
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		verdict.report->points[i].place = PROBE_MODULE_SPAN + offsets[i];
	walks_offer(walks, &scenario, verdict.report);
	for (struct scenario step; walks_next(walks, &step); scenario_free(&step)) {
		const struct fault *fault = step.calls[step.count - 1].faults;

		text_printf(&taken, "%s:%u ", fault->site, fault->target);
	}
	assert_string_equal(text_str(&taken), "first:1 second:1 first:2 :4 ");
	names.image = NULL;
	walks_free(walks);
}

static void a_step_that_missed_is_tried_again_but_not_for_ever(void **state MAYBE_UNUSED)
{
	static const char *const steps[] = { "1 1+ ", "1 ", "1 ", "" };
	struct walks *walks = new_walks();

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		offer(walks, DOMAIN, "a");
		expect_steps(walks, steps[i]);
	}
	walks_free(walks);
}

static void two_workers_share_their_steps(void **state MAYBE_UNUSED)
{
	struct walks *one = new_walks(), *other = walks_new(campaign.walk_tries, &names);

	offer(one, DOMAIN, "a");
	offer(other, DOMAIN, "a");
	expect_steps(one, "1 1+ ");
	note_failure(one, 'a');
	expect_steps(other, "");
	walks_free(one);
	walks_free(other);
}

static void points_after_a_fault_are_not_walked(void **state MAYBE_UNUSED)
{
	struct walks *walks = new_walks();

	offer(walks, DOMAIN "ibv_reg_mr(pd) fail(kalloc=1)\nibv_alloc_mw(pd)\n", "a");
	expect_steps(walks, "");
	walks_free(walks);
}

/* Returns how many steps a run of @text adds, if a worker allocates once for its last call. */
static int steps_for_work(struct walks *walks, const char *text)
{
	auto_scenario scenario = parsed(text);
	auto_verdict verdict = { 0 };
	int count = 0;

	run_well(&scenario, &verdict);
	add_points(verdict.report, scenario.count - 1, FAULT_KWORK, "abb");
	walks_offer(walks, &scenario, verdict.report);
	for (struct scenario step; walks_next(walks, &step); scenario_free(&step)) {
		report_reset(verdict.report, scenario.count);
		report_add_fired(
			verdict.report,
			&(struct fired_fault){
				.point = { .call = scenario.count - 1,
					   .kind = FAULT_KWORK,
					   .origin =
						   "abb"[step.calls[step.count - 1].faults->target -
							 1] } });
		walks_note_fired(walks, &step, verdict.report, false);
		count++;
	}
	return count;
}

/* Offers one allocation for each of @origins. Their high halves stand for lines of code. */
static void offer_origins(struct walks *walks, const uint32_t *origins)
{
	auto_scenario scenario = parsed(DOMAIN);
	auto_verdict verdict = { 0 };

	run_well(&scenario, &verdict);
	for (uint32_t nth = 1; origins[nth - 1]; nth++)
		report_add_point(verdict.report,
				 &(struct fault_point){ .call = 2,
							.kind = FAULT_COPYOUT,
							.nth = nth,
							.origin = origins[nth - 1] });
	walks_offer(walks, &scenario, verdict.report);
}

static void
lines_come_before_their_other_callers_until_they_give_findings(void **state MAYBE_UNUSED)
{
	auto_text taken = { 0 };
	struct walks *walks = new_walks();

	offer_origins(walks, (const uint32_t[]){ 0x10001, 0x10002, 0x10003, 0x20001, 0x20002,
						 0x20003, 0 });
	for (struct scenario step; walks_next(walks, &step); scenario_free(&step)) {
		auto_verdict verdict = { 0 };

		text_printf(&taken, "%u ", step.calls[2].faults->target);
		run_well(&step, &verdict);
		walks_note_fired(walks, &step, verdict.report, step.calls[2].faults->target <= 3);
	}
	assert_string_equal(text_str(&taken), "1 4 2 5 6 ");
	walks_free(walks);
}

static void a_worker_is_failed_anew_for_a_user_inside_the_kernel(void **state MAYBE_UNUSED)
{
	struct walks *walks = new_walks();

	assert_int_equal(steps_for_work(walks, DOMAIN), 5);
	assert_int_equal(steps_for_work(walks, DOMAIN "ibv_reg_mr(pd)\n"), 2);
	assert_int_equal(steps_for_work(walks, "rnbd_map()\n"), 5);
	walks_free(walks);
}

static struct novelty *new_novelty(void)
{
	memset(&campaign, 0, sizeof(campaign));
	return &campaign.novelty;
}

static double novelty_after_run(struct novelty *novelty, const char *text, int runs)
{
	auto_scenario scenario = parsed(text);
	auto_verdict verdict = { 0 };

	run_well(&scenario, &verdict);
	while (runs--)
		novelty_note(novelty, &scenario, verdict.report);
	return novelty_of(novelty, &scenario);
}

static void known_calls_in_a_new_combination_are_novel(void **state MAYBE_UNUSED)
{
	static const char *const others[] = {
		DOMAIN "ibv_alloc_mw(pd)\nibv_reg_mr(pd)\nneighbour_flap()\n",
		DOMAIN "ibv_reg_mr(pd, access=mw_bind)\nibv_alloc_mw(pd)\nneighbour_flap()\n",
		DOMAIN "ibv_reg_mr(pd) fail(kalloc=1)\nibv_alloc_mw(pd)\nneighbour_flap()\n",
		DOMAIN "ibv_reg_mr(pd)\nneighbour_flap()\nibv_alloc_mw(pd)\n",
	};
	struct novelty *novelty = new_novelty();
	double usual = novelty_after_run(
		novelty, DOMAIN "ibv_reg_mr(pd)\nibv_alloc_mw(pd)\nneighbour_flap()\n", 50);

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		assert_true(novelty_after_run(novelty, others[i], 0) > 100 * usual);
		assert_true(novelty_after_run(novelty, others[i], 50) < 2 * usual);
	}
}

static void every_flag_and_sequel_is_soon_tried(void **state MAYBE_UNUSED)
{
	auto_scenario parent = parsed(DOMAIN "mr = ibv_reg_mr(pd)\n");
	const struct call *reg = &parent.calls[3];
	size_t index = op_find_arg(call_op(reg), "access");
	const struct arg *access = &call_op(reg)->args[index];
	struct generator generator = { .rng.seed = 1, .warm_only = true };
	struct novelty *novelty = new_novelty();

	for (int i = 0; i < 250; i++) {
		auto_scenario scenario = scenario_copy(&parent);
		auto_verdict verdict = { 0 };

		scenario_add_untried(&generator, novelty, &scenario);
		assert_true(scenario_can_run_warm(&scenario));
		run_well(&scenario, &verdict);
		novelty_note(novelty, &scenario, verdict.report);
	}
	for (const struct constant *flag = access->constants; flag->name; flag++)
		if (__builtin_popcountll(flag->value) == 1)
			assert_true(novelty_runs_with_value(novelty, reg->op, index,
							    access->initial ^ flag->value));
	assert_true(novelty_runs_after_use(novelty, op_find("ibv_dealloc_pd"), reg));
	assert_true(novelty_runs_after_use(novelty, op_find("ibv_rereg_mr"), reg));
}

static void a_value_after_a_failed_call_is_tried_again_sooner(void **state MAYBE_UNUSED)
{
	auto_scenario scenario = parsed(DOMAIN "ibv_alloc_mw(pd)\nibv_reg_mr(pd, length=1)\n");
	const struct call *reg = &scenario.calls[4];
	size_t index = op_find_arg(call_op(reg), "length");
	unsigned int runs[2];

	for (int failed = 0; failed < 2; failed++) {
		struct novelty *novelty = new_novelty();
		auto_verdict verdict = { 0 };

		run_well(&scenario, &verdict);
		verdict.report->calls[3].status = failed ? CALL_FAILED : CALL_OK;
		novelty_note(novelty, &scenario, verdict.report);
		runs[failed] = novelty_runs_with_value(novelty, reg->op, index, 1);
	}
	assert_in_range(runs[1], 1, runs[0] - 1);
}

static void an_object_is_released_after_each_of_its_uses(void **state MAYBE_UNUSED)
{
	auto_scenario parent =
		parsed(DOMAIN "cq = ibv_create_cq(ctx)\nqp = ibv_create_qp(pd, cq, cq)\n"
			      "mr = ibv_reg_mr(pd)\nibv_post_send(qp, mr)\n");
	struct generator generator = { .rng.seed = 1, .warm_only = true };
	struct novelty *novelty = new_novelty();

	for (int i = 0; i < 25; i++) {
		auto_scenario scenario = scenario_copy(&parent);
		auto_verdict verdict = { 0 };

		scenario_add_untried(&generator, novelty, &scenario);
		run_well(&scenario, &verdict);
		novelty_note(novelty, &scenario, verdict.report);
	}
	assert_true(novelty_runs_of_release(novelty, op_find("ibv_dereg_mr"), &parent.calls[6]));
	assert_true(novelty_runs_of_release(novelty, op_find("ibv_destroy_qp"), &parent.calls[6]));
	assert_true(novelty_runs_of_release(novelty, op_find("ibv_destroy_cq"), &parent.calls[4]));
}

static void an_aimed_mutant_keeps_its_faults_where_there_are_no_walks(void **state MAYBE_UNUSED)
{
	struct generator generator = { .rng = { .seed = 1 } };
	struct novelty *novelty = new_novelty();

	for (int i = 0; i < 50; i++) {
		auto_scenario scenario = parsed(DOMAIN "ibv_reg_mr(pd) fail(alloc=1)\n");

		scenario_add_untried(&generator, novelty, &scenario);
		assert_true(scenario_has_faults(&scenario));
	}
}

static void a_site_that_gives_findings_is_seldom_aimed_at(void **state MAYBE_UNUSED)
{
	struct site_map *sites = site_map_new();
	struct rng rng = { .seed = 1 };
	int64_t wear[3] = { 0 };

	for (uint32_t nth = 1; nth <= 2; nth++)
		site_map_saw(sites, 0, true, FAULT_KALLOC, nth, nth, "kmalloc");
	site_map_failed(sites, 1, true);
	for (int i = 0; i < 10; i++)
		site_map_failed(sites, 2, !i);
	for (int i = 0; i < 50; i++) {
		struct fault fault = { .kind = FAULT_KALLOC };
		int64_t got = site_map_aim(sites, &rng, 0, true, &fault);

		wear[fault.target] = got;
	}
	assert_int_equal(wear[2], 10);
	assert_true(wear[1] > wear[2]);
	site_map_free(sites);
}

/* Counts each source's inputs, when those of @payer reach new code and the others never do. */
static void share_out(enum input_source payer, const micros *costs, int counts[SHARED_SOURCES])
{
	struct shares shares = { 0 };

	for (int i = 0; i < 3000; i++) {
		enum input_source source = shares_next(&shares, true);

		shares_charge(&shares, source, costs[source], source == payer);
		counts[source]++;
	}
}

static void the_source_that_pays_gets_most_and_none_starves(void **state MAYBE_UNUSED)
{
	for (enum input_source payer = 0; payer < SHARED_SOURCES; payer++) {
		int counts[SHARED_SOURCES] = { 0 };

		share_out(payer, (const micros[]){ 1000, 1000, 1000 }, counts);
		for (enum input_source source = 0; source < SHARED_SOURCES; source++)
			assert_in_range(counts[source], source == payer ? 1600 : 550,
					source == payer ? 1900 : 700);
	}
}

static void very_short_walks_leave_the_others_their_iterations(void **state MAYBE_UNUSED)
{
	int counts[SHARED_SOURCES] = { 0 };

	share_out(SOURCE_WALK, (const micros[]){ 2500, 50000, 50000 }, counts);
	assert_true(counts[SOURCE_NEW] + counts[SOURCE_ENGINE] > 300);
}

static void the_engine_is_given_only_mutants_of_its_pick(void **state)
{
	static const char pick[] =
		DOMAIN "ibv_reg_mr(pd, length=77771)\nibv_reg_mr(pd, length=77772)\n"
		       "ibv_reg_mr(pd, length=77773)\nibv_reg_mr(pd, length=77774)\n";
	struct chooser chooser;
	int kept = 0, own = 0;

	open_chooser(&chooser, *state);
	for (int i = 0; i < 400; i++) {
		auto_scenario scenario = { 0 };
		uint8_t input[32768] = { 0 };

		if (chooser_next_own(&chooser, &scenario)) {
			own++;
		} else {
			memcpy(input, pick, sizeof(pick));
			input[chooser_mutate(&chooser, input, strlen(pick), sizeof(input) - 1)] = 0;
			kept += strstr((char *)input, "length=7777") != NULL;
		}
		shares_charge(&chooser.shares, chooser.source, 1000, false);
	}
	assert_in_range(own, 180, 220);
	assert_true(kept * 100 > (400 - own) * 80);
	chooser_close(&chooser);
}

static void an_input_with_a_finding_is_followed_by_a_part_of_it(void **state)
{
	auto_scenario scenario = parsed(DOMAIN "ibv_reg_mr(pd) fail(kalloc=1)\nibv_alloc_mw(pd)\n");
	auto_scenario unfaulted = { 0 }, cut = { 0 };
	auto_verdict verdict = { 0 };
	struct chooser chooser;

	open_chooser(&chooser, *state);
	run_well(&scenario, &verdict);
	report_add_fired(verdict.report, &(struct fired_fault){ .point.call = 3 });
	assert_true(chooser_follow_up(&chooser, &scenario, verdict.report));
	assert_true(chooser_next_own(&chooser, &unfaulted));
	assert_int_equal(unfaulted.count, scenario.count);
	assert_false(scenario_has_faults(&unfaulted));

	run_well(&unfaulted, &verdict);
	verdict.report->head.at_call = 4;
	assert_true(chooser_follow_up(&chooser, &unfaulted, verdict.report));
	assert_true(chooser_next_own(&chooser, &cut));
	assert_int_equal(cut.count, 4);

	verdict.report->head.at_call = 0;
	assert_false(chooser_follow_up(&chooser, &cut, verdict.report));
	chooser_close(&chooser);
}

static void a_worker_runs_merged_inputs_but_not_those_of_its_siblings(void **state)
{
	static const char merged[] = DOMAIN "ibv_alloc_mw(pd)\n";
	auto_scenario stored = parsed(DOMAIN), next = { 0 };
	struct chooser sibling, chooser;
	struct error error;

	open_chooser(&sibling, *state);
	open_chooser(&chooser, *state);
	assert_int_equal(dir_make(chooser.corpus.dir, &error), 0);
	assert_int_equal(chooser_store(&sibling, &stored, &error), 1);
	assert_int_equal(corpus_add(&sibling.corpus, merged, strlen(merged), &error), 1);
	assert_true(chooser_next_own(&chooser, &next));
	assert_int_equal(chooser.source, SOURCE_OTHER);
	assert_int_equal(next.count, 4);
	assert_int_equal(chooser.corpus.pending.count, 0);
	chooser_close(&sibling);
	chooser_close(&chooser);
}

static void an_input_that_only_waited_is_avoided(void **state)
{
	auto_scenario scenario =
		parsed(DOMAIN "ibv_create_ah(pd, dst=unreachable)\nibv_alloc_mw(pd)\n");
	auto_scenario bystander = parsed(DOMAIN "ibv_alloc_mw(pd)\n");
	auto_verdict verdict = { 0 };
	struct chooser chooser;

	open_chooser(&chooser, *state);
	run_well(&scenario, &verdict);
	chooser_note_cost(&chooser, &scenario, &verdict, SECONDS(1));
	assert_false(avoidance_bans(chooser.avoidance, &scenario, clock_now()));
	verdict.report->head.waited = SECONDS(1);
	verdict.report->head.slow_call = 3;
	chooser_note_cost(&chooser, &scenario, &verdict, SECONDS(1));
	assert_true(avoidance_bans(chooser.avoidance, &scenario, clock_now()));
	assert_false(avoidance_bans(chooser.avoidance, &bystander, clock_now()));
	chooser_close(&chooser);
}

static bool is_new(const char *text)
{
	static uint8_t counters[FEATURE_COUNT];
	auto_scenario scenario = parsed(text);
	auto_verdict verdict = { 0 };

	run_well(&scenario, &verdict);
	memset(counters, 0, sizeof(counters));
	feedback_count(&scenario, &verdict, counters);
	return feedback_is_new(&campaign, counters);
}

static void two_known_calls_in_a_new_order_on_one_object_are_new(void **state MAYBE_UNUSED)
{
	memset(&campaign, 0, sizeof(campaign));
	assert_true(is_new(DOMAIN "ibv_reg_mr(pd)\nibv_alloc_mw(pd)\nibv_query_port(ctx)\n"));
	assert_false(is_new(DOMAIN "ibv_reg_mr(pd)\nibv_query_port(ctx)\nibv_alloc_mw(pd)\n"));
	assert_true(is_new(DOMAIN "ibv_alloc_mw(pd)\nibv_reg_mr(pd)\nibv_query_port(ctx)\n"));
}

static void a_range_ends_at_the_edge_of_its_region(void **state MAYBE_UNUSED)
{
	auto_scenario scenario = parsed(
		DOMAIN
		"mr = ibv_reg_mr(pd, length=5000)\nibv_advise_mr(mr, offset=100, length=64)\n");
	const struct op *op = call_op(&scenario.calls[4]);
	struct rng rng = { .seed = 1 };
	bool seen[3] = { 0 };

	for (int i = 0; i < 50; i++) {
		struct call call = scenario.calls[4];

		assert_true(edges_move_to(&rng, &scenario, &call));

		int64_t end =
			call.args[op_find_arg(op, "offset")] + call.args[op_find_arg(op, "length")];

		assert_in_range(end, 4999, 5001);
		seen[end - 4999] = true;
	}
	assert_true(seen[0] && seen[1] && seen[2]);
	assert_false(edges_move_to(&rng, &scenario, &scenario.calls[2]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_origin_is_failed_before_any_is_failed_again),
		cmocka_unit_test(a_step_that_missed_is_tried_again_but_not_for_ever),
		cmocka_unit_test(a_point_is_counted_within_its_function),
		cmocka_unit_test(two_workers_share_their_steps),
		cmocka_unit_test(points_after_a_fault_are_not_walked),
		cmocka_unit_test(a_worker_is_failed_anew_for_a_user_inside_the_kernel),
		cmocka_unit_test(an_object_is_released_after_each_of_its_uses),
		IN_WORK(a_worker_runs_merged_inputs_but_not_those_of_its_siblings),
		IN_WORK(an_input_that_only_waited_is_avoided),
		cmocka_unit_test(lines_come_before_their_other_callers_until_they_give_findings),
		cmocka_unit_test(a_value_after_a_failed_call_is_tried_again_sooner),
		cmocka_unit_test(known_calls_in_a_new_combination_are_novel),
		cmocka_unit_test(every_flag_and_sequel_is_soon_tried),
		cmocka_unit_test(an_aimed_mutant_keeps_its_faults_where_there_are_no_walks),
		cmocka_unit_test(a_site_that_gives_findings_is_seldom_aimed_at),
		cmocka_unit_test(the_source_that_pays_gets_most_and_none_starves),
		cmocka_unit_test(very_short_walks_leave_the_others_their_iterations),
		IN_WORK(the_engine_is_given_only_mutants_of_its_pick),
		IN_WORK(an_input_with_a_finding_is_followed_by_a_part_of_it),
		cmocka_unit_test(two_known_calls_in_a_new_order_on_one_object_are_new),
		cmocka_unit_test(a_range_ends_at_the_edge_of_its_region),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
