/* rxefuzz verify */
#include <errno.h>

#include "base/version.h"
#include "cli/result.h"
#include "host/options/options.h"
#include "host/runner/program.h"

#define LARGEST_SOURCE (16U << 20)

static const struct argp_option own_options[] = {
	{ "runs", FIRST_OWN_OPTION, "N", 0, "Run it in N fresh guests, and give the rate", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	if (key != FIRST_OWN_OPTION)
		return ARGP_ERR_UNKNOWN;
	*(uint64_t *)state->input = command_number(state, "--runs", value, 1, 100000);
	return 0;
}

static const struct usage usage = {
	.argp = { .options = own_options,
		  .parser = parse_option,
		  .args_doc = "FILE.c",
		  .doc = "Compiles a reproducer from 'export', edited or not, and runs it in a fresh guest. Exits with 1 if it shows its bug or brings the guest down, and with 0 if it finds the bug gone.\v"
			 "Example:\n  rxefuzz verify --kernel fixed --runs 10 leak.c" },
	.groups = WITH_GUEST | WITH_JSON,
	.fewest_inputs = 1,
	.most_inputs = 1,
};

struct tally {
	struct oracle_statuses oracles;
	unsigned int runs, hits, clean;
	/* The first run that showed the bug, or else the last. */
	struct program_outcome shown;
};

static int run_all(const struct options *options, const struct text *executable, uint64_t runs,
		   struct tally *tally, struct error *error)
{
	auto_machine machine = { 0 };
	auto_program_outcome later = { 0 };
	int err = machine_prepare(&machine, &options->guest, error);
	struct machine_programs programs = machine_programs(&machine);

	for (; !err && tally->runs < runs; tally->runs++) {
		struct program_outcome *outcome = tally->hits ? &later : &tally->shown;

		err = programs.runner.run(&programs.runner, executable, outcome, error);
		tally->hits += outcome->code == PROGRAM_SAW_BUG ||
			       outcome->code == PROGRAM_LOST_GUEST || outcome->code > 128;
		tally->clean += !outcome->code;
	}
	tally->oracles =
		oracles_unused(machine.oracles, ~(BIT(ORACLE_CRASH) | BIT(ORACLE_WATCHDOG)),
			       "a reproducer does its own checking");
	return err;
}

static int conclude(const struct options *options, const struct tally *tally)
{
	const char *input = options->inputs.at[0];
	bool is_clean = tally->clean == tally->runs;
	const char *verdict = tally->hits ? "finding" : is_clean ? "clean" : "untested";
	const char *reason = tally->hits || is_clean ? NULL : "the program could not tell";
	json_auto_t *json = json_pack("{s:i, s:o, s:s, s:s*, s:i, s:i, s:o}", "format", JSON_FORMAT,
				      "input", json_plain(input), "verdict", verdict, "reason",
				      reason, "runs", tally->runs, "hits", tally->hits, "run",
				      program_outcome_json(&tally->shown));

	print_plain(result_stream(options->json),
		    "%s%s\n%s: %s; the bug showed in %u of %u fresh guests\n",
		    text_str(&tally->shown.output),
		    tally->shown.code == PROGRAM_LOST_GUEST ? text_str(&tally->shown.log) : "",
		    input, verdict, tally->hits, tally->runs);
	result_add_oracles(json, tally->oracles);
	result_print_oracles(tally->oracles);
	if (options->json)
		result_print_json(json);
	return tally->hits ? EXIT_FINDING : is_clean ? EXIT_CLEAN : EXIT_UNTESTED;
}

static int run(int argc, char **argv)
{
	uint64_t runs = 1;
	auto_options options = options_parse(&usage, argc, argv, &runs);
	auto_text source = { 0 }, executable = { 0 };
	struct tally tally = { .oracles = oracles_without_guest() };
	struct error error;

	if (file_read(options.inputs.at[0], LARGEST_SOURCE, &source, &error))
		return command_fail(EXIT_USAGE, &error);

	int err = program_compile(&source, &executable, &error);

	if (err == -ECHILD)
		return command_fail(EXIT_USAGE, &error);
	err = err ?: run_all(&options, &executable, runs, &tally, &error);

	int code = err ? result_not_started(err, &error, options.json, tally.oracles) :
			 conclude(&options, &tally);

	program_outcome_free(&tally.shown);
	return code;
}

COMMAND("verify", run, "Compile an exported reproducer, and run it in fresh guests");
