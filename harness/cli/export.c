/* rxefuzz export */
#include <errno.h>
#include <libgen.h>

#include "cli/input.h"
#include "cli/result.h"
#include "host/options/options.h"
#include "host/runner/program.h"
#include "triage/export/export.h"
#include "triage/store/store.h"

#define USUAL_RUNS 3
#define SHOWN_OUTPUT 4000

enum {
	OPTION_RUNS = FIRST_OWN_OPTION,
	OPTION_FINDING,
	OPTION_FORMAT,
};

static const struct argp_option own_options[] = {
	{ "output", 'o', "FILE.c", 0, "Where to write the program", 0 },
	{ "format", OPTION_FORMAT, "c|kselftest", 0,
	  "A kselftest sets up its own devices, and prints TAP (default: c)", 0 },
	{ "runs", OPTION_RUNS, "N", 0, "Try it in N fresh guests; 0 only writes it (default: 3)",
	  0 },
	{ "finding", OPTION_FINDING, "ID|TITLE", 0,
	  "Which finding to show, if there are several (default: the first)", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct export_job *job = state->input;

	if (key == 'o')
		job->path = value;
	else if (key == OPTION_RUNS)
		job->runs = (unsigned int)command_number(state, "--runs", value, 0, 100000);
	else if (key == OPTION_FINDING)
		job->wanted = value;
	else if (key == OPTION_FORMAT && (streq(value, "c") || streq(value, "kselftest")))
		job->is_selftest = !streq(value, "c");
	else if (key == OPTION_FORMAT)
		argp_error(state, "--format takes c or kselftest");
	else if (key != ARGP_KEY_END)
		return ARGP_ERR_UNKNOWN;
	else if (!job->path || !*job->path)
		argp_error(state, "name the C file to write with -o");
	return 0;
}

static const struct usage usage = {
	.argp = { .options = own_options,
		  .parser = parse_option,
		  .args_doc = "INPUT",
		  .doc = "Writes a stand-alone C program that shows the input's bug, compiles it with $CC or cc, and tries it in fresh guests. Of a finding, the minimal scenario is taken. Without a compiler or a guest the file is still written, and says that it is not verified.\v"
			 "Example:\n  rxefuzz export leak.rxe -o leak.c" },
	.groups = WITH_WORK | WITH_GUEST | WITH_JSON,
	.fewest_inputs = 1,
	.most_inputs = 1,
};

static void print_json(const struct export_job *job, const struct export_result *result,
		       const char *input, struct oracle_statuses oracles)
{
	json_auto_t *json = result_json(&result->findings, result->untested);

	result_add_oracles(json, oracles);
	json_object_set_new(json, "input", json_plain(input));
	json_object_set_new(json, "output", json_plain(job->path));
	json_object_set_new(json, "reproducer", export_result_json(result));
	if (result->runs)
		json_object_set_new(json, "run", program_outcome_json(&result->outcome));
	result_print_json(json);
}

static void print_result(FILE *out, const struct export_job *job, struct export_result *result)
{
	text_keep_tail(&result->outcome.output, SHOWN_OUTPUT);
	print_plain(out, "%s", text_str(&result->outcome.output));
	result_print_findings(out, &result->findings);
	if (result->verified)
		print_plain(out, "\n%s: verified; it showed the bug in %u of %u fresh guests\n",
			    job->path, result->hits, result->runs);
	else
		print_plain(out, "\n%s: written, but not verified: %s\n", job->path,
			    result->reason);
}

static int export(const struct options *options, struct export_job job)
{
	auto_export_result result = { 0 };
	auto_machine machine = { 0 };
	struct machine_programs programs;
	struct error no_guest, error;
	int err = machine_prepare(&machine, &options->guest, &no_guest);

	if (err == -EINVAL)
		return command_fail(EXIT_USAGE, &no_guest);
	programs = machine_programs(&machine);
	job.runner = err ? NULL : &machine.runner;
	job.programs = err ? NULL : &programs.runner;
	job.no_guest = err ? no_guest.text : NULL;
	if (export_write(&job, &result, &error))
		return command_fail(EXIT_USAGE, &error);
	print_result(result_stream(options->json), &job, &result);
	result_print_oracles(machine_oracles(&machine));
	if (options->json)
		print_json(&job, &result, options->inputs.at[0], machine_oracles(&machine));
	return oracles_check(&machine.oracles, &error) ? EXIT_UNTESTED : EXIT_CLEAN;
}

static int run(int argc, char **argv)
{
	struct export_job job = { .runs = USUAL_RUNS };
	auto_options options = options_parse(&usage, argc, argv, &job);
	const char *input = options.inputs.at[0];
	auto_free char *path = input_path_minimal(options.work, input);
	auto_free char *id = input_finding_id(options.work, input);
	auto_free char *folder = xstrdup(path);
	auto_findings stored = { 0 };
	auto_scenario scenario = { 0 };
	struct error error;

	if (input_load(options.work, path, &scenario, &error) || output_check(job.path, &error) ||
	    (id && !job.wanted && store_read(dirname(folder), &stored, &error)))
		return command_fail(EXIT_USAGE, &error);
	job.scenario = &scenario;
	job.finding = stored.at;
	job.name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	return export(&options, job);
}

COMMAND("export", run, "Write a stand-alone C reproducer, and verify it in fresh guests");
