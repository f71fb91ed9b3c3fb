#include "host/campaign/prune.h"

#include <errno.h>
#include <sys/stat.h>

#include "host/campaign/sensor.h"
#include "host/generate/feedback.h"
#include "scenario/parse.h"
#include "triage/store/corpus.h"
#include "triage/store/store.h"

#define PROGRESS_EVERY SECONDS(10)

static off_t size_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_size;
}

static int smallest_first(const void *a, const void *b)
{
	const char *left = *(char *const *)a, *right = *(char *const *)b;
	off_t difference = size_of(left) - size_of(right);

	return difference ? (difference > 0) - (difference < 0) : strcmp(left, right);
}

static int set_aside(const char *work, const char *path, struct error *error)
{
	auto_free char *dir = path_join(work, PRUNED_DIR);
	auto_free char *aside = path_join(dir, basename(path));
	int err = dir_make(dir, error);

	if (!err && (err = path_publish(path, aside)))
		error_file(error, err, "write", aside);
	return err;
}

static int judge_input(struct sensor *sensor, const char *path, struct pruning *result,
		       struct error *error)
{
	struct runner *runner = &sensor->machine->runner;
	auto_free uint8_t *counters = xcalloc(FEATURE_COUNT, 1);
	auto_scenario scenario = { 0 };
	auto_verdict verdict = { 0 };
	bool is_readable = !scenario_load(path, &scenario, error);

	if (!is_readable)
		notice("keeping an input that cannot be read: %s", error->text);
	/* Force the tracer on: an input that ran without it would seem to reach nothing. */
	sensor->next_tracing = 0;
	if (sensor_arm(sensor, error))
		return -EIO;

	bool can_run = is_readable && guest_is_running(&sensor->machine->guest);

	if (can_run && runner->run(runner, &scenario, RUN_WARM | RUN_QUICK, &verdict, error))
		return -EIO;
	if (!can_run || *verdict.untested || verdict.findings.count) {
		result->unjudged++;
		result->kept++;
		return 0;
	}
	feedback_count(&scenario, &verdict, counters);
	sensor_count(sensor, counters);
	if (feedback_is_new(sensor->campaign, counters)) {
		result->kept++;
		return 0;
	}
	result->set_aside++;
	return set_aside(sensor->campaign->settings.work, path, error);
}

int prune_corpus(struct campaign *campaign, struct pruning *result, struct error *error)
{
	struct guest_options options = campaign_guest_options(&campaign->settings);
	AUTO(corpus_close) struct corpus corpus = { 0 };
	AUTO(sensor_close) struct sensor sensor = { 0 };
	const struct names *inputs = &corpus.pending;
	auto_machine machine = { 0 };
	micros next_progress = deadline_in(PROGRESS_EVERY);
	int err = machine_prepare(&machine, &options, error) ?: machine_start(&machine, error);

	campaign->oracles = machine_oracles(&machine);
	if (err)
		return err;
	sensor_open(&sensor, campaign, &machine);
	corpus_open(&corpus, campaign->settings.work, false);
	if (inputs->count)
		qsort(inputs->at, inputs->count, sizeof(*inputs->at), smallest_first);
	for (size_t i = 0; !err && i < inputs->count; i++) {
		err = judge_input(&sensor, inputs->at[i], result, error);
		if (!deadline_passed(next_progress))
			continue;
		notice("%zu of %zu inputs run, %zu kept", i + 1, inputs->count, result->kept);
		next_progress = deadline_in(PROGRESS_EVERY);
	}
	return err;
}
