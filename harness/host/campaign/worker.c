#include "host/campaign/worker.h"

#include <unistd.h>

#include "host/campaign/batch.h"
#include "host/campaign/intake.h"
#include "host/campaign/sensor.h"
#include "host/campaign/triager.h"
#include "host/generate/chooser.h"
#include "host/generate/feedback.h"
#include "host/runner/machine.h"
#include "triage/bugs/by_site.h"

#define MOST_INPUTS_KEPT 100000
/* The engine gets a turn at least this often. */
#define LONGEST_WITHOUT_ENGINE SECONDS(10)

/* An input that the worker chose and has run, and that the engine is about to ask for. */
struct handover {
	bool is_pending;
	uint64_t hash, finding;
	uint8_t counters[FEATURE_COUNT];
};

struct worker {
	struct campaign *campaign;
	struct machine machine;
	struct sensor sensor;
	struct intake intake;
	struct batch batch;
	struct chooser chooser;
	struct known known;
	struct verdict verdict;
	/* The last input met a known bug, which is to blame if the next needs a new guest. */
	bool met_known;
	micros last_cost;
	struct handover handover;
	/* The features that the engine has been shown, and the code of inputs with a finding. */
	uint8_t shown[FEATURE_COUNT], code_of_findings[FIRST_CALL_FEATURE];
};

static _Noreturn void leave(struct worker *worker, const struct error *failure)
{
	if (failure && !worker->campaign->stop)
		campaign_fail(worker->campaign, failure);
	if (failure && worker->campaign->settings.by_hand)
		notice("%s", failure->text);
	worker->campaign->stop = true;
	machine_free(&worker->machine);
	/* The engine would take exit() for a crash of its target. */
	_exit(failure ? 125 : 0);
}

struct worker *worker_open(struct campaign *campaign, unsigned int number)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	struct error error;

	worker->campaign = campaign;

	const struct campaign_settings *settings = &worker->campaign->settings;
	struct guest_options options = campaign_guest_options(settings);

	if (known_load(setting_or_null(settings->known), &worker->known, &error) ||
	    machine_prepare(&worker->machine, &options, &error) ||
	    machine_start(&worker->machine, &error))
		leave(worker, &error);
	sensor_open(&worker->sensor, campaign, &worker->machine);
	presence_recall(&worker->known, campaign->stack_key);
	intake_open(&worker->intake, campaign, &worker->machine.guest, &worker->known);
	worker->batch = (struct batch){ .machine = &worker->machine, .intake = &worker->intake };
	chooser_open(&worker->chooser, campaign, number, &worker->machine.guest, &worker->known);
	return worker;
}

uint32_t worker_seed(const struct worker *worker)
{
	return (uint32_t)worker->chooser.generator.rng.seed % INT32_MAX + 1;
}

static bool is_meant_to_connect(const struct scenario *scenario)
{
	bool connects = false, accepts = false;

	for (size_t i = 0; i < scenario->count; i++) {
		connects |= streq(call_op(&scenario->calls[i])->name, "rdma_connect");
		accepts |= streq(call_op(&scenario->calls[i])->name, "rdma_accept");
	}
	return connects && accepts && !scenario_has_faults(scenario);
}

static void account(struct worker *worker, const struct scenario *scenario, micros start)
{
	struct campaign_stats *stats = &worker->campaign->stats;
	const struct verdict *verdict = &worker->verdict;
	micros cost = clock_now() - start;

	worker->last_cost = cost;
	stats->iterations++;
	stats->connected += !!verdict->report->head.connected;
	stats->meant_to_connect += is_meant_to_connect(scenario);
	stats->excused += verdict->report->head.excused;
	stats->faulted += !!verdict->report->head.fired_count;
	stats->false_alarms += verdict->was_suspect && !verdict->findings.count;
	stats->restarts += worker->machine.losses;
	stats->waited += worker->machine.waited;
	worker->machine.losses = 0;
	worker->machine.waited = 0;
	op_set_note_hang(&worker->campaign->hanging, verdict->report);
	worker->met_known = chooser_note_cost(&worker->chooser, scenario, verdict, cost);
	stats->on_known_bugs += worker->met_known ? cost : 0;
}

/*
 * Its offspring would only meet the same bug again, so the engine never hears of such an input.
 * The code that it was first to reach goes to a part of it that has no finding.
 */
static void pass_on_coverage(struct worker *worker, const struct scenario *scenario,
			     uint8_t *counters)
{
	/* The kernel's edges can be reached again later, so they are worth one part at most. */
	bool is_new = feedback_has_new_code(worker->campaign, counters, worker->code_of_findings) &&
		      worker->chooser.source != SOURCE_OTHER;

	memset(counters, 0, FEATURE_COUNT);
	worker->sensor.keeps_fresh =
		(is_new || worker->sensor.fresh_count) && !worker->campaign->settings.unguided &&
		chooser_follow_up(&worker->chooser, scenario, worker->verdict.report);
	if (worker->sensor.keeps_fresh)
		return;
	sensor_count(&worker->sensor, counters);
	feedback_is_new(worker->campaign, counters);
	memset(counters, 0, FEATURE_COUNT);
}

static int learn(struct worker *worker, const struct scenario *scenario, uint8_t *counters,
		 struct error *error)
{
	struct chooser *chooser = &worker->chooser;
	bool is_clean = !worker->verdict.findings.count;

	feedback_learn_sites(scenario, &worker->verdict, chooser->sites);
	if (chooser->steering)
		steering_learn(chooser->steering, scenario, &worker->verdict,
			       worker->sensor.fresh_nearness);
	feedback_count(scenario, &worker->verdict, counters);
	sensor_count(&worker->sensor, counters);
	shares_charge(&chooser->shares, chooser->source, worker->last_cost,
		      is_clean && feedback_has_new_code(worker->campaign, counters, NULL));
	if (!is_clean) {
		pass_on_coverage(worker, scenario, counters);
		return intake_take(&worker->intake, scenario, &worker->verdict, error);
	}
	/* Each pair is a new order, so only new code makes one worth keeping. */
	if (chooser->pairs && chooser->source == SOURCE_WALK)
		memset(&counters[FIRST_CALL_FEATURE], 0, CALL_FEATURES);

	bool is_new = feedback_is_new(worker->campaign, counters);

	if (worker->campaign->settings.unguided ||
	    input_has_waited(scenario, worker->verdict.report))
		memset(counters, 0, FEATURE_COUNT);
	if (worker->campaign->settings.unguided)
		return 0;
	chooser_offer(&worker->chooser, scenario, worker->verdict.report);
	if (!is_new || worker->campaign->stats.corpus >= MOST_INPUTS_KEPT)
		return 0;

	int added = chooser_store(chooser, scenario, error);

	if (added > 0 && ++worker->campaign->stats.corpus == MOST_INPUTS_KEPT)
		notice("the corpus is full, and no more inputs are stored; run 'rxefuzz prune'");
	return MIN(added, 0);
}

/* With no supervisor there is no triager, so the worker sees to confirming its candidates. */
static uint64_t confirm_by_hand(struct worker *worker)
{
	const struct findings *findings = &worker->verdict.findings;
	struct error error;

	if (triager_run(worker->campaign, NO_WORKERS, &error))
		leave(worker, &error);
	for (const struct finding *at = findings->at; at < findings->at + findings->count; at++) {
		auto_entries stored =
			catalog_list(&worker->intake.catalog, SHELF_FINDINGS, at->id, NULL);

		if (!findings_count_new(&stored.findings))
			continue;
		notice("found %s  %s", at->id, at->title);
		return hash_string(0, at->id) | 1;
	}
	return 0;
}

static uint64_t run(struct worker *worker, struct scenario *scenario, uint8_t *counters)
{
	struct campaign *campaign = worker->campaign;
	uint64_t most = campaign->settings.iterations;
	bool needs_guest = !guest_is_running(&worker->machine.guest);
	micros start = clock_now();
	struct error error;

	if (campaign->stop)
		leave(worker, NULL);
	if (!scenario->count)
		return 0;
	if (most && campaign->stats.tickets++ >= most)
		leave(worker, NULL);
	atomic_compare_exchange_strong(&campaign->stats.started, &(micros){ 0 }, start);
	scenario_number_lines(scenario);
	if (sensor_arm(&worker->sensor, &error))
		leave(worker, &error);

	micros armed = clock_now();

	if (needs_guest)
		worker->chooser.restart_cost = armed - start;
	if (worker->met_known) {
		campaign->stats.on_known_bugs += armed - start;
		worker->chooser.budget.spent_on_bugs += armed - start;
	}
	worker->machine.hanging = campaign->hanging;

	unsigned int flags =
		RUN_WARM | RUN_QUICK |
		(chooser_counts_stops(&worker->chooser, scenario) ? RUN_COUNT_STOPS : 0);

	if (worker->machine.runner.run(&worker->machine.runner, scenario, flags, &worker->verdict,
				       &error))
		leave(worker, &error);
	account(worker, scenario, armed);
	scenario_name_stops(scenario, worker->verdict.report);
	if (learn(worker, scenario, counters, &error) ||
	    batch_add(&worker->batch, scenario, &worker->verdict, clock_now() - armed, &error))
		leave(worker, &error);
	worker->chooser.source = SOURCE_OTHER;
	intake_remember(&worker->intake, scenario, &worker->verdict);
	return campaign->settings.by_hand && worker->verdict.findings.count ?
		       confirm_by_hand(worker) :
		       0;
}

/* Returns whether the engine has yet to see any of these features, which it is then to see. */
static bool show_features(struct worker *worker, const uint8_t *counters)
{
	bool is_new = false;

	for (const uint8_t *at = counters;
	     (at = memchr(at, 1, (size_t)(counters + FEATURE_COUNT - at))); at++) {
		is_new |= !worker->shown[at - counters];
		worker->shown[at - counters] = 1;
	}
	return is_new;
}

/*
 * The engine credits its pick with every input that it runs, so the worker runs its own inputs
 * itself. One that the engine should keep is written over @data. Returns its length, or 0.
 */
static size_t run_own_inputs(struct worker *worker, uint8_t *data, size_t room)
{
	struct handover *handover = &worker->handover;

	for (micros deadline = deadline_in(LONGEST_WITHOUT_ENGINE); !deadline_passed(deadline);) {
		auto_scenario scenario = { 0 };

		if (!chooser_next_own(&worker->chooser, &scenario))
			break;
		memset(handover->counters, 0, FEATURE_COUNT);
		handover->finding = run(worker, &scenario, handover->counters);

		bool is_wanted = show_features(worker, handover->counters) || handover->finding;
		size_t length = is_wanted ? input_write(&scenario, data, 0, room) : 0;

		handover->is_pending = length;
		handover->hash = XXH64(data, length, 0);
		if (length)
			return length;
	}
	return 0;
}

size_t worker_mutate(struct worker *worker, uint8_t *data, size_t length, size_t room)
{
	return run_own_inputs(worker, data, room) ?:
		       chooser_mutate(&worker->chooser, data, length, room);
}

size_t worker_cross(struct worker *worker, uint8_t *data, size_t length, size_t room,
		    const uint8_t *other, size_t other_length)
{
	return run_own_inputs(worker, data, room) ?:
		       chooser_cross(&worker->chooser, data, length, room, other, other_length);
}

uint64_t worker_run(struct worker *worker, const uint8_t *data, size_t length, uint8_t *counters)
{
	struct handover *handover = &worker->handover;
	bool has_run = handover->is_pending && handover->hash == XXH64(data, length, 0);
	auto_scenario scenario = { 0 };

	handover->is_pending = false;
	if (has_run) {
		memcpy(counters, handover->counters, FEATURE_COUNT);
		return handover->finding;
	}
	if (!input_read(data, length, &scenario))
		scenario_free(&scenario);

	uint64_t finding = run(worker, &scenario, counters);

	show_features(worker, counters);
	return finding;
}

micros worker_last_cost(const struct worker *worker)
{
	return worker->last_cost;
}
