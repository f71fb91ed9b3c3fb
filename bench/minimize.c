/* Hides a forgotten object in generated scenarios, minimizes each, and checks the result. */
#include "triage/minimize/minimize.h"

#include <signal.h>

#include "host/generate/model.h"
#include "host/generate/mutate.h"
#include "host/runner/machine.h"
#include "scenario/print.h"

#define CALLS 60

static void must(int err, const struct error *error)
{
	if (!err)
		return;
	notice("%s", error->text);
	exit(125);
}

static bool bury_leak(struct generator *generator, struct scenario *scenario)
{
	while (scenario->count < CALLS - 1) {
		auto_scenario more = scenario_generate(generator);

		scenario_cross(generator, scenario, &more);
	}
	scenario->count = CALLS - 1;

	size_t at = 1 + rng_below(&generator->rng, scenario->count);
	auto_model model = model_before(scenario, at);
	struct call forget = call_new((size_t)op_find("forget"));

	forget.args[0] = model_pick(&model, &generator->rng, call_op(&forget)->args, NO_HANDLE);
	if (forget.args[0] == NO_HANDLE)
		return false;
	scenario_insert(scenario, at, &forget);
	scenario_number_lines(scenario);
	return true;
}

/* Generates scenarios until one gives that leak and no other finding. */
static struct scenario draw(struct runner *runner, uint64_t seed)
{
	struct generator generator = { .rng = { .seed = seed },
				       .no_faults = true,
				       .warm_only = true };
	auto_verdict verdict = { 0 };
	struct error error;

	for (;;) {
		struct scenario scenario = { 0 };

		if (bury_leak(&generator, &scenario)) {
			must(runner->run(runner, &scenario, RUN_NEW_GUEST, &verdict, &error),
			     &error);
			if (verdict.findings.count == 1 &&
			    streq(verdict.findings.at->blame, "caller"))
				return scenario;
		}
		scenario_free(&scenario);
	}
}

/*
 * Whether the result still gives the finding without call @removed. An index past the end removes
 * nothing.
 */
static bool shows(const struct minimizer *minimizer, size_t removed)
{
	auto_scenario scenario = scenario_copy(&minimizer->best);
	auto_verdict verdict = { 0 };
	struct error error;

	scenario_remove(&scenario, removed, 1);
	if (scenario.count)
		must(minimizer->runner->run(minimizer->runner, &scenario, RUN_NEW_GUEST, &verdict,
					    &error),
		     &error);
	return findings_find(&verdict.findings, minimizer->id);
}

static int compare_counts(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void print_spread(const char *name, int *counts, size_t size)
{
	qsort(counts, size, sizeof(*counts), compare_counts);
	printf("%s: least %d, median %d, most %d\n", name, counts[0], counts[size / 2],
	       counts[size - 1]);
}

int main(int argc, char **argv)
{
	size_t count = MAX(argc > 1 ? strtoul(argv[1], NULL, 10) : 100, 1), kept = 0, minimal = 0;
	auto_free int *trials = xcalloc(count, sizeof(int)), *calls = xcalloc(count, sizeof(int));
	uint64_t first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
	struct guest_options options = { 0 };
	auto_machine machine = { 0 };
	struct error error;

	signal(SIGPIPE, SIG_IGN);
	if (accel_parse(getenv("RXEFUZZ_ACCEL") ?: "auto", &options.accel))
		return 2;
	must(machine_prepare(&machine, &options, &error), &error);
	for (size_t i = 0; i < count; i++) {
		auto_scenario input = draw(&machine.runner, first_seed + i);
		auto_minimizer minimizer = { .runner = &machine.runner };
		bool is_kept =
			!minimize(&minimizer, &input, &error) && shows(&minimizer, MAX_CALLS);
		bool is_minimal = is_kept;
		auto_text text = { 0 };

		for (size_t k = 0; is_minimal && k < minimizer.best.count; k++)
			is_minimal = !shows(&minimizer, k);
		kept += is_kept;
		minimal += is_minimal;
		trials[i] = (int)minimizer.trials;
		calls[i] = (int)minimizer.best.count;
		if (!is_minimal)
			scenario_print(&minimizer.best, &text);
		printf("seed %zu: %d calls after %d trials: %s\n%s", first_seed + i, calls[i],
		       trials[i],
		       !is_kept	   ? "LOST" :
		       !is_minimal ? "NOT MINIMAL" :
				     minimizer_finding(&minimizer)->title,
		       text_str(&text));
		fflush(stdout);
	}
	printf("of %zu: %zu keep the finding, and from %zu no call can be removed\n", count, kept,
	       minimal);
	print_spread("trials", trials, count);
	print_spread("calls", calls, count);
	return minimal != count;
}
