/* rxefuzz fmt */
#include "cli/input.h"
#include "host/options/options.h"
#include "scenario/print.h"

static const struct usage usage = {
	.argp.args_doc = "FILE",
	.argp.doc = "Checks a scenario and prints its canonical form. Needs no guest.\v"
		    "Example:\n  rxefuzz fmt leak.rxe",
	.groups = WITH_WORK,
	.fewest_inputs = 1,
	.most_inputs = 1,
};

static int run(int argc, char **argv)
{
	auto_options options = options_parse(&usage, argc, argv, NULL);
	auto_scenario scenario = { 0 };
	auto_text text = { 0 };
	struct error error;

	if (input_load(options.work, options.inputs.at[0], &scenario, &error))
		return command_fail(EXIT_USAGE, &error);
	if (!scenario.count)
		notice("%s holds no call", options.inputs.at[0]);
	scenario_print(&scenario, &text);
	fputs(text_str(&text), stdout);
	return EXIT_CLEAN;
}

COMMAND("fmt", run, "Check a scenario and print its canonical form");
