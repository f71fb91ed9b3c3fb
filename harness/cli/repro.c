/* rxefuzz repro */
#include <errno.h>

#include "cli/input.h"
#include "cli/repro_print.h"
#include "cli/result.h"
#include "host/campaign/coverage.h"
#include "host/options/options.h"
#include "host/runner/machine.h"
#include "host/runner/provenance.h"
#include "host/runner/stack.h"
#include "triage/bugs/identify.h"

enum {
	OPTION_RUNS = FIRST_OWN_OPTION,
	OPTION_FINDING,
	OPTION_NO_SCAN,
	OPTION_COVERAGE,
};

/* One kernel with one rdma-core. */
struct target {
	const char *kernel, *rdma_core;
	struct machine machine;
	/* Why it has no guest; else empty. */
	struct error failure;
};

struct job {
	struct options *options;
	unsigned int runs;
	const char *wanted;
	bool no_scan, covers;
	struct scenario *scenarios;
	struct target *targets;
	size_t target_count;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct job *job = state->input;

	switch (key) {
	case OPTION_RUNS:
		job->runs = (unsigned int)command_number(state, "--runs", value, 1, 1000000000);
		return 0;
	case OPTION_FINDING:
		if (!*value)
			argp_error(state, "--finding takes a title, or the start of an id");
		job->wanted = value;
		return 0;
	case OPTION_COVERAGE:
		job->covers = true;
		return 0;
	case OPTION_NO_SCAN:
		job->no_scan = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option own_options[] = {
	{ "runs", OPTION_RUNS, "N", 0, "Run each input N times, and give each finding's rate", 0 },
	{ "finding", OPTION_FINDING, "ID|TITLE", 0,
	  "Look for this finding or bug only, even if it is known. Another one may hide it, so that counts as untested",
	  0 },
	{ "coverage", OPTION_COVERAGE, NULL, 0,
	  "Add what the inputs reach to the work folder's coverage, which 'rxefuzz report' shows",
	  0 },
	{ "no-scan", OPTION_NO_SCAN, NULL, 0,
	  "On a debug kernel, leave out the slow scan for leaked kernel memory", 0 },
	{ 0 },
};

static const struct usage usage = {
	.argp = { .options = own_options,
		  .parser = parse_option,
		  .args_doc = "INPUT...",
		  .doc = "Runs each input in a fresh process, and gives a verdict for each. An INPUT is a scenario, an input saved by an engine, or a finding's folder or id. Give --kernel or --rdma-core several times for a table of which are affected; the value '" DEFAULT_PATH
			 "' stands for the usual one. The exit code suits 'git bisect run'.\v"
			 "Examples:\n  rxefuzz repro --runs 10 leak.rxe\n"
			 "  rxefuzz repro --kernel default --kernel patched leak.rxe" },
	.groups = WITH_ALL,
	.fewest_inputs = 1,
	.most_inputs = SIZE_MAX,
};

/* Leaves only the wanted finding to decide the verdict. */
static void narrow(const char *wanted, struct verdict *verdict)
{
	struct findings kept = { 0 };
	const struct finding *other = NULL;

	for (size_t i = 0; i < verdict->findings.count; i++) {
		const struct finding *finding = &verdict->findings.at[i];

		/* The question is whether that bug is there, so no list can answer it. */
		if (finding_is_called(finding, wanted))
			findings_add_copy(&kept, finding)->known = false;
		else if (finding->known)
			findings_add_copy(&kept, finding);
		else
			other = finding;
	}
	if (other)
		SET_TEXT(verdict->untested, "another finding came: %s  %s", other->id,
			 other->title);
	findings_free(&verdict->findings);
	verdict->findings = kept;
}

static int run_and_identify(const struct job *job, struct machine *machine,
			    const struct scenario *scenario, struct verdict *verdict,
			    struct error *error)
{
	struct machine_stack stack = machine_stack(machine);
	struct known *known = &job->options->known;

	return runner_repeat(&machine->runner, scenario, 0, job->runs, verdict, error) ?:
		       bugs_identify(known, &stack.stack, scenario, verdict, error)    ?:
		       bugs_uncover(known, &stack.stack, scenario, verdict, error);
}

static json_t *reproduce(const struct job *job, struct target *target, size_t input)
{
	const struct scenario *scenario = &job->scenarios[input];
	const char *name = job->options->inputs.at[input];
	auto_verdict verdict = { 0 };
	micros start = clock_now();
	struct error error = target->failure;

	verdict_reset(&verdict, scenario);

	bool failed =
		*error.text || run_and_identify(job, &target->machine, scenario, &verdict, &error);

	if (job->wanted)
		narrow(job->wanted, &verdict);

	json_t *json = result_json(&verdict.findings, failed ? error.text : verdict.untested);

	result_add_oracles(json, machine_oracles(&target->machine));
	result_add_fixed(json, &job->options->known);
	json_object_set_new(json, "input", json_plain(name));
	json_object_set_new(json, "calls", result_calls_json(scenario, verdict.report));
	json_object_set_new(json, "versions", guest_versions_json(&target->machine.guest));
	json_object_set_new(json, "stats",
			    json_pack("{s:i, s:i, s:f, s:i, s:I}", "iterations", verdict.runs,
				      "untested", verdict.untested_runs, "seconds",
				      seconds_since(start), "excused", verdict.report->head.excused,
				      "counted", (json_int_t)verdict.report->head.counted));
	if (job->options->json || job->target_count > 1)
		return json;
	if (*target->failure.text)
		print_plain(stdout, "%s: untested: there is no guest\n", name);
	else
		repro_print_verdict(scenario, &verdict, json,
				    target->machine.guest.image.kernel.dir);
	return json;
}

static enum exit_code exit_code_of(const json_t *result)
{
	const char *verdict = json_text(result, "verdict");

	return streq(verdict, "finding") ? EXIT_FINDING :
	       streq(verdict, "clean")	 ? EXIT_CLEAN :
					   EXIT_UNTESTED;
}

/* A finding outweighs what could not be tested, and that outweighs what was clean. */
static const json_t *gravest(const json_t *results)
{
	const json_t *result, *worst = NULL;
	size_t i;

	json_array_foreach(results, i, result)
		if (!worst ||
		    (exit_code_of(worst) != EXIT_FINDING && exit_code_of(result) != EXIT_CLEAN &&
		     exit_code_of(result) != exit_code_of(worst)))
			worst = result;
	return worst;
}

/* Breakpoints change the timing, so the verdicts come from runs without them. */
static void add_coverage(const struct job *job, struct machine *machine)
{
	struct error error;

	if (coverage_add_inputs(job->options->work, machine, job->scenarios,
				job->options->inputs.count, &error))
		notice("%s", error.text);
	else
		notice("added the coverage to %s; 'rxefuzz report' shows it", job->options->work);
}

/* Adds the target's result for each input to that input's list in @table. */
static void run_target(const struct job *job, struct target *target, json_t *table)
{
	if (job->target_count > 1)
		notice("trying kernel %s with rdma-core %s", target->kernel, target->rdma_core);
	if (*target->failure.text || machine_start(&target->machine, &target->failure))
		notice("%s", target->failure.text);
	for (size_t input = 0; input < job->options->inputs.count; input++) {
		json_t *result = reproduce(job, target, input);

		json_array_append_new(json_array_get(table, input), result);
		if (job->target_count > 1) {
			json_object_set_new(result, "kernel", json_plain(target->kernel));
			json_object_set_new(result, "rdma_core", json_plain(target->rdma_core));
		} else if (job->options->json) {
			result_print_json(result);
		}
	}
	if (!job->options->json && !*target->failure.text) {
		result_print_fixed(stdout, &job->options->known);
		result_print_oracles(machine_oracles(&target->machine));
	}
	if (job->covers && !*target->failure.text)
		add_coverage(job, &target->machine);
	guest_stop(&target->machine.guest);
}

static int reproduce_all(const struct job *job)
{
	json_auto_t *table = json_array(), *summaries = json_array();
	json_t *results;
	size_t i;

	for (i = 0; i < job->options->inputs.count; i++)
		json_array_append_new(table, json_array());
	for (i = 0; i < job->target_count; i++)
		run_target(job, &job->targets[i], table);
	json_array_foreach(table, i, results) {
		json_t *summary = json_deep_copy(gravest(results));

		json_array_append_new(summaries, summary);
		if (job->target_count == 1)
			continue;
		json_object_set(summary, "targets", results);
		if (job->options->json)
			result_print_json(summary);
		else
			repro_print_table(summary);
	}
	return (int)exit_code_of(gravest(summaries));
}

/* Fails if an option is at fault, so that no time is spent before that is known. */
static int prepare_targets(struct job *job, struct error *error)
{
	const struct names *kernels = &job->options->kernels, *cores = &job->options->rdma_cores;
	size_t core_count = MAX(cores->count, 1), count = MAX(kernels->count, 1) * core_count;
	struct guest_options options = job->options->guest;

	job->targets = xcalloc(count, sizeof(*job->targets));
	for (size_t i = 0; i < count; i++) {
		struct target *target = &job->targets[job->target_count++];

		target->kernel = kernels->count ? kernels->at[i / core_count] : DEFAULT_PATH;
		target->rdma_core = cores->count ? cores->at[i % core_count] : DEFAULT_PATH;
		options.kernel = kernels->count ? options_path(target->kernel) : NULL;
		options.rdma_core = cores->count ? options_path(target->rdma_core) : NULL;

		int err = machine_prepare(&target->machine, &options, error);

		if (err == -EINVAL)
			return err;
		if (err)
			target->failure = *error;
		target->machine.request_flags |= job->no_scan ? 0 : REQUEST_SCAN;
	}
	return 0;
}

static int run(int argc, char **argv)
{
	struct job job = { .runs = 1 };
	auto_options options = options_parse(&usage, argc, argv, &job);
	int code = EXIT_CLEAN;
	struct error error;

	job.options = &options;
	job.scenarios = xcalloc(options.inputs.count, sizeof(*job.scenarios));
	for (size_t i = 0; i < options.inputs.count; i++)
		if (input_load(options.work, options.inputs.at[i], &job.scenarios[i], &error))
			code = command_fail(EXIT_USAGE, &error);
	if (!code)
		code = prepare_targets(&job, &error) ? command_fail(EXIT_USAGE, &error) :
						       reproduce_all(&job);
	for (size_t i = 0; i < job.target_count; i++)
		machine_free(&job.targets[i].machine);
	for (size_t i = 0; i < options.inputs.count; i++)
		scenario_free(&job.scenarios[i]);
	free(job.targets);
	free(job.scenarios);
	return code;
}

COMMAND("repro", run, "Run scenarios or findings, and give a verdict for each");
