/* The figures of bench/speed that need one guest and no campaign. Prints them as JSON. */
#include <signal.h>

#include "host/campaign/sensor.h"
#include "host/generate/feedback.h"
#include "host/generate/mutate.h"
#include "triage/store/corpus.h"

#define ROUNDS 20
#define PASSES 5
#define DEATHS 5
/* After this many passes, the tracer no longer traces the functions that the corpus reaches. */
#define WARMING_PASSES 2

struct bench {
	struct machine machine;
	struct sensor sensor;
	struct verdict verdict;
	struct scenario *scenarios;
	size_t count;
	struct error error;
};

static _Noreturn void give_up(const struct bench *bench)
{
	notice("%s", bench->error.text);
	exit(125);
}

/* Does a worker's work for one input, except choosing it. Returns true if the run was clean. */
static bool run_checked(struct bench *bench, const struct scenario *scenario)
{
	static uint8_t counters[FEATURE_COUNT];
	struct runner *runner = &bench->machine.runner;

	if (sensor_arm(&bench->sensor, &bench->error) ||
	    runner->run(runner, scenario, RUN_WARM | RUN_QUICK, &bench->verdict, &bench->error))
		give_up(bench);
	memset(counters, 0, sizeof(counters));
	feedback_count(scenario, &bench->verdict, counters);
	sensor_count(&bench->sensor, counters);
	feedback_is_new(bench->sensor.campaign, counters);
	return !bench->verdict.findings.count && !*bench->verdict.untested;
}

/* The seeds that a warm process can run, as a campaign without faults would run them. */
static void load_seeds(struct bench *bench)
{
	struct generator generator = { .capabilities = bench->machine.guest.hello.capabilities,
				       .no_faults = true,
				       .warm_only = true };
	AUTO(corpus_close) struct corpus corpus = { 0 };
	struct scenario scenario = { 0 };

	corpus_open(&corpus, "/nonexistent", true);
	for (; corpus_next(&corpus, &scenario); scenario_free(&scenario)) {
		generate_lead(&generator, &scenario);
		scenario_tame(&generator, &scenario);
		if (scenario_can_run_warm(&scenario) && run_checked(bench, &scenario))
			*APPEND(bench->scenarios, bench->count) = scenario_copy(&scenario);
	}
}

static void time_pass(struct bench *bench, micros *checked, micros *bare)
{
	for (const struct scenario *at = bench->scenarios; at < bench->scenarios + bench->count;
	     at++) {
		micros unchecked = machine_time_bare(&bench->machine, at, ROUNDS);

		if (unchecked < 0) {
			error_format(&bench->error, "a seed failed when it was run bare");
			give_up(bench);
		}
		run_checked(bench, at);

		micros start = clock_now();

		for (int round = 0; round < ROUNDS; round++)
			run_checked(bench, at);
		*checked += clock_now() - start;
		*bare += unchecked;
	}
}

/* Kills the guest, if there is one, and returns the seconds until the next iteration ends. */
static double time_recovery(struct bench *bench)
{
	micros start = clock_now();
	uint64_t losses = bench->machine.losses;

	if (guest_is_running(&bench->machine.guest)) {
		kill(bench->machine.guest.qemu.pid, SIGKILL);
		while (bench->machine.losses == losses)
			run_checked(bench, bench->scenarios);
	}
	run_checked(bench, bench->scenarios);
	return seconds_since(start);
}

/* The argument, if any, is the kernel. */
int main(int argc, char **argv)
{
	static struct bench bench;
	struct guest_options options = { .kernel = argc > 1 ? argv[1] : NULL };
	struct campaign *campaign;
	micros checked = 0, bare = 0;
	double back = 0;

	signal(SIGPIPE, SIG_IGN);
	accel_parse(getenv("RXEFUZZ_ACCEL") ?: "auto", &options.accel);
	if (campaign_create(&(struct campaign_settings){ 0 }, &campaign, &bench.error) < 0 ||
	    machine_prepare(&bench.machine, &options, &bench.error) ||
	    machine_start(&bench.machine, &bench.error))
		give_up(&bench);
	sensor_open(&bench.sensor, campaign, &bench.machine);
	load_seeds(&bench);
	for (int pass = -WARMING_PASSES; pass < PASSES; pass++) {
		if (!pass)
			checked = bare = 0;
		time_pass(&bench, &checked, &bare);
	}
	for (int death = 0; death < DEATHS; death++)
		back += time_recovery(&bench) / DEATHS;
	guest_stop(&bench.machine.guest);
	bench.machine.guest.cannot_snapshot = true;

	double cold = time_recovery(&bench);
	double iterations = (double)bench.count * ROUNDS * PASSES * SECONDS(1);

	printf("{\"scenarios\": %zu, \"checked\": %.1f, \"bare\": %.1f, \"back\": %.2f, \"cold\": %.2f}\n",
	       bench.count, iterations / (double)checked, iterations / (double)bare, back, cold);
	machine_free(&bench.machine);
	return 0;
}
