#include "host/campaign/batch.h"

#include "scenario/join.h"
#include "scenario/parse.h"
#include "triage/bugs/cause.h"
#include "triage/judge/site.h"

/* Each check may take one part in this many of the time that the inputs take. */
#define SCAN_SHARE 6
#define UNLOAD_SHARE 40
#define PILE_SHARE 8
/* A check starts once it has earned about its cost, and enough inputs have run. */
#define SCAN_COST SECONDS(15)
#define UNLOAD_COST SECONDS(2)
/* The pile's checks may run this far ahead of their share, since a guest does not keep its hints.
 */
#define PILE_ADVANCE SECONDS(20)
#define FEWEST_INPUTS 50
#define MOST_INPUTS 4096

static void forget_inputs(struct batch *batch)
{
	while (batch->count) {
		scenario_free(&batch->inputs[--batch->count].scenario);
		json_decref(batch->inputs[batch->count].faults);
	}
}

static struct scenario parsed(const char *text)
{
	struct scenario scenario = { 0 };
	struct error ignored;

	scenario_parse("check", text, strlen(text), &scenario, &ignored);
	return scenario;
}

static int run(struct batch *batch, const struct scenario *scenario, unsigned int flags,
	       struct verdict *verdict, struct error *error)
{
	return batch->machine->runner.run(&batch->machine->runner, scenario, flags, verdict, error);
}

static struct scenario join(const struct batch *batch, size_t first, size_t end,
			    const struct scenario *check)
{
	struct scenario joined = { 0 };

	for (size_t i = first; i < end && joined.count < MAX_CALLS / 2; i++)
		scenario_join(&joined, &batch->inputs[i].scenario);
	scenario_join(&joined, check);
	scenario_number_lines(&joined);
	return joined;
}

/* kmemleak stamps each object, so the input that made it needs no search. */
static size_t input_at(const struct batch *batch, uint64_t stamp)
{
	size_t index = 0;

	while (index + 1 < batch->count && batch->inputs[index + 1].began <= stamp)
		index++;
	return index;
}

static int scan_memory(struct batch *batch, struct error *error)
{
	auto_scenario check = parsed(SCAN_OP "()");
	auto_verdict verdict = { 0 };
	int err = run(batch, &check, RUN_QUICK, &verdict, error);

	for (size_t i = 0; !err && i < verdict.findings.count; i++) {
		struct verdict one = verdict;
		size_t index = batch->count - 1;

		for (size_t k = 0; k < verdict.report->head.leak_count; k++)
			if (strstr(verdict.findings.at[i].title,
				   verdict.report->leaks[k].item.what))
				index = input_at(batch, verdict.report->leaks[k].item.key);

		auto_scenario scenario = join(batch, index, index + 1, &check);

		one.findings = (struct findings){ &verdict.findings.at[i], 1 };
		err = intake_take(batch->intake, &scenario, &one, error);
	}
	return err;
}

/* NULL if that run's input has been forgotten. A warm run and its fresh repeat are one input. */
static struct batch_input *input_of_epoch(const struct batch *batch, uint32_t epoch)
{
	for (size_t i = 0; i < batch->count; i++)
		if (batch->inputs[i].epoch >= epoch)
			return batch->inputs[i].epoch <= epoch + 1 ? &batch->inputs[i] : NULL;
	return NULL;
}

/*
 * Most hints are of caches that fill up, so a caller's later ones are followed ever more seldom.
 * Its first is followed only after a fault, whose error path may not be taken again.
 */
static bool is_worth_following(struct batch *batch, const struct pile_hint *hint,
			       const struct batch_input *input)
{
	uint16_t times = ++batch->pile_hints[hint->caller % ARRAY_SIZE(batch->pile_hints)];

	return (times > 1 || json_array_size(input->faults)) && !(times & (times - 1));
}

static int repeat_hinted_inputs(struct batch *batch, const struct report_head *head,
				struct error *error)
{
	auto_scenario check = parsed(PILE_OP "()");
	micros start = clock_now();
	int err = 0;

	for (size_t i = 0; !err && i < head->pile_hint_count && !batch->intake->campaign->stop;
	     i++) {
		struct batch_input *input = input_of_epoch(batch, head->pile_hints[i].epoch);

		if (!input || input->is_explained || batch->pile_credit < -PILE_ADVANCE ||
		    !is_worth_following(batch, &head->pile_hints[i], input))
			continue;

		auto_scenario scenario = scenario_copy(&input->scenario);
		auto_verdict verdict = { 0 };

		input->is_explained = true;
		scenario_insert(&scenario, scenario.count, check.calls);
		scenario_number_lines(&scenario);
		err = run(batch, &scenario, RUN_QUICK, &verdict, error) ?:
			      intake_take(batch->intake, &scenario, &verdict, error);
	}
	batch->pile_credit -= clock_now() - start;
	return err;
}

/* Returns 1 if the inputs, and then the check, give the finding in a new guest. */
static int shows(struct batch *batch, size_t first, size_t end, const struct scenario *check,
		 const char *id, struct error *error)
{
	auto_verdict verdict = { 0 };
	unsigned int flags = RUN_NEW_GUEST;
	int err = 0;

	for (size_t i = first; !err && i < end && !batch->intake->campaign->stop; i++, flags = 0)
		err = run(batch, &batch->inputs[i].scenario, flags | RUN_WARM | RUN_QUICK, &verdict,
			  error);
	err = err ?: run(batch, check, RUN_QUICK, &verdict, error);
	return err ?: findings_find(&verdict.findings, id) != NULL;
}

/* The search is costly, so it is skipped if an input has a stored finding's trigger. */
static bool is_explained(const struct batch *batch, const struct scenario *check,
			 const struct finding *finding)
{
	const struct catalog *catalog = &batch->intake->catalog;
	auto_entries stored = catalog_list(catalog, SHELF_FINDINGS, finding->id, NULL);

	for (size_t i = 0; stored.findings.count && i < batch->count; i++) {
		auto_scenario scenario = join(batch, i, i + 1, check);
		auto_findings copy = { 0 };
		struct finding *sighting = findings_add_copy(&copy, finding);

		json_object_set(sighting->facts, "faults", batch->inputs[i].faults);
		known_recognise(catalog->known, &scenario, NULL, sighting);
		for (size_t k = 0; k < stored.findings.count; k++)
			if (cause_explains(&stored.findings.at[k], &scenario, sighting))
				return true;
	}
	return false;
}

static int narrow(struct batch *batch, const struct scenario *check, struct verdict *verdict,
		  struct error *error)
{
	const struct campaign *campaign = batch->intake->campaign;
	const char *id = verdict->findings.at->id;
	size_t first = 0, end = batch->count;

	if (is_explained(batch, check, verdict->findings.at))
		return 0;
	while (end - first > 1 && !campaign->stop) {
		size_t middle = (first + end) / 2;
		int in_first_half = shows(batch, first, middle, check, id, error);

		if (in_first_half < 0)
			return in_first_half;
		*(in_first_half ? &end : &first) = middle;
	}

	auto_scenario scenario = join(batch, first, end, check);

	return intake_take(batch->intake, &scenario, verdict, error);
}

static int unload(struct batch *batch, struct error *error)
{
	auto_scenario check = parsed(UNLOAD_CHECK);
	auto_verdict verdict = { 0 };
	int err = run(batch, &check, 0, &verdict, error);

	return err || !verdict.findings.count ? err : narrow(batch, &check, &verdict, error);
}

static int charge(struct batch *batch, int (*check)(struct batch *batch, struct error *error),
		  micros *credit, struct error *error)
{
	micros start = clock_now();
	int err = check(batch, error);

	*credit -= clock_now() - start;
	return err;
}

int batch_add(struct batch *batch, const struct scenario *scenario, const struct verdict *verdict,
	      micros cost, struct error *error)
{
	struct machine *machine = batch->machine;
	bool scans = !machine_obstacle(machine, ORACLE_KMEM);
	int err = 0;

	if (batch->generation != machine->generation)
		forget_inputs(batch);
	batch->generation = machine->generation;
	batch->scan_credit += cost / SCAN_SHARE;
	batch->unload_credit += cost / UNLOAD_SHARE;
	batch->pile_credit += cost / PILE_SHARE;
	*APPEND(batch->inputs, batch->count) =
		(struct batch_input){ .scenario = scenario_copy(scenario),
				      .began = verdict->report->head.began,
				      .epoch = verdict->report->head.epoch,
				      .is_explained = verdict->findings.count,
				      .faults = site_faults_json(scenario, verdict->report,
								 NO_CALL) };
	if (verdict->report->head.pile_hint_count)
		err = repeat_hinted_inputs(batch, &verdict->report->head, error);
	if (err || !guest_is_running(&machine->guest) || batch->generation != machine->generation ||
	    batch->count < FEWEST_INPUTS)
		return err;
	if (batch->count < MOST_INPUTS &&
	    (scans ? batch->scan_credit < SCAN_COST : batch->unload_credit < UNLOAD_COST))
		return 0;
	if (scans)
		err = charge(batch, scan_memory, &batch->scan_credit, error);
	if (!err && guest_is_running(&machine->guest) && batch->unload_credit > 0 &&
	    !machine_obstacle(machine, ORACLE_UNLOAD))
		err = charge(batch, unload, &batch->unload_credit, error);
	forget_inputs(batch);
	return err;
}
