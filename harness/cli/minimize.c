/* rxefuzz minimize */
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/input.h"
#include "cli/result.h"
#include "host/options/options.h"
#include "host/runner/stack.h"
#include "scenario/join.h"
#include "scenario/print.h"
#include "triage/bugs/by_site.h"
#include "triage/bugs/identify.h"
#include "triage/minimize/minimize.h"

#define PLAIN_LINE_EVERY SECONDS(5)

enum {
	OPTION_FINDING = FIRST_OWN_OPTION,
	OPTION_TIME,
	OPTION_BY_SITE,
};

struct job {
	/* This member must be first: carry_on() casts it to the job. */
	struct minimizer minimizer;
	const struct options *options;
	const struct machine *machine;
	const char *output;
	/* A pipe or a terminal cannot be overwritten, so it gets only the final result. */
	bool is_stream;
	bool names_sites;
	size_t input_calls;
	micros time, start, next_line;
	unsigned int saved_revision;
	/* The error from writing the output; empty if there was none. */
	struct error failure;
};

/*
 * The output and exit code for a signal during a trial. A trial may take a minute, so the handler
 * exits at once and everything is formatted in advance.
 */
static struct {
	struct text out, err;
	enum exit_code code;
} on_signal;

static const struct argp_option own_options[] = {
	{ "output", 'o', "FILE", 0, "Where to write the scenario; holds the best so far", 0 },
	{ "finding", OPTION_FINDING, "ID|TITLE", 0,
	  "Which finding to keep, if there are several (default: the first that is not known)", 0 },
	{ "by-site", OPTION_BY_SITE, NULL, 0,
	  "Name each fault by its function, so that the scenario holds on other builds", 0 },
	{ "time", OPTION_TIME, "SPAN", 0, "Settle for the best so far after this long: 90s, 2m",
	  0 },
	{ 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct job *job = state->input;

	switch (key) {
	case 'o':
		job->output = value;
		return 0;
	case OPTION_FINDING:
		if (!*value)
			argp_error(state, "--finding takes a title, or the start of an id");
		job->minimizer.wanted = value;
		return 0;
	case OPTION_BY_SITE:
		job->names_sites = true;
		return 0;
	case OPTION_TIME:
		if (duration_parse(value, &job->time) || job->time <= 0)
			argp_error(state, "--time takes a span such as 90s, 2m or 1h30m");
		return 0;
	case ARGP_KEY_END:
		if (!job->output || !*job->output)
			argp_error(state, "name the file to write with -o");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct usage usage = {
	.argp = { .options = own_options,
		  .parser = parse_option,
		  .args_doc = "[EARLIER...] INPUT",
		  .doc = "Writes the smallest scenario that gives the same finding. Several inputs are joined in their order, for a finding that needs them all. Exits with 1 if there is no finding.\v"
			 "Example:\n  rxefuzz minimize long.rxe -o short.rxe" },
	.groups = WITH_ALL,
	.fewest_inputs = 1,
	.most_inputs = SIZE_MAX,
};

static json_t *outcome_json(const struct job *job, const char *untested, bool complete)
{
	const struct minimizer *minimizer = &job->minimizer;
	const struct names *inputs = &job->options->inputs;
	struct finding *finding = minimizer_finding(minimizer);
	json_t *json = result_json(&(struct findings){ finding, !!finding }, untested);

	result_add_oracles(json, machine_oracles(job->machine));
	json_object_set_new(json, "input", json_plain(inputs->at[inputs->count - 1]));
	if (finding) {
		json_object_set_new(json, "output", json_plain(job->output));
		json_object_set_new(json, "complete", json_boolean(complete));
		json_object_set_new(json, "calls",
				    result_calls_json(&minimizer->best, minimizer->verdict.report));
	}
	json_object_set_new(json, "stats",
			    json_pack("{s:i, s:i, s:f}", "iterations", minimizer->trials, "trials",
				      minimizer->trials, "seconds", seconds_since(job->start)));
	return json;
}

static void describe_outcome(const struct job *job, bool complete, struct text *out)
{
	auto_free char *line = xasprintf(
		"%s: %zu of %zu calls after %u trials%s\n", job->output, job->minimizer.best.count,
		job->input_calls, job->minimizer.trials, complete ? "" : "; the best so far");

	text_add_plain(out, line);
}

static void exit_on_signal(int signal_number MAYBE_UNUSED)
{
	file_write_fd(STDOUT_FILENO, text_str(&on_signal.out), on_signal.out.length);
	file_write_fd(STDERR_FILENO, text_str(&on_signal.err), on_signal.err.length);
	_exit((int)on_signal.code);
}

static void prepare_signal_output(const struct job *job)
{
	const char *untested = job->saved_revision ? "" : "stopped before a finding came";

	text_clear(&on_signal.out);
	text_clear(&on_signal.err);
	text_printf(&on_signal.err, "\nrxefuzz: %s%s", untested, *untested ? "\n" : "");
	if (!*untested)
		describe_outcome(job, false, &on_signal.err);
	if (job->options->json) {
		json_auto_t *json = outcome_json(job, untested, false);
		auto_free char *line = json_dumps(json, JSON_REAL_PRECISION(6));

		text_printf(&on_signal.out, "%s\n", line);
	}
	on_signal.code = *untested ? EXIT_UNTESTED : EXIT_CLEAN;
}

static void mask_signals(int how)
{
	static const int ending[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = exit_on_signal };

	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaddset(&action.sa_mask, ending[i]);
	sigprocmask(how, &action.sa_mask, NULL);
	for (size_t i = 0; how == SIG_BLOCK && i < ARRAY_SIZE(ending); i++)
		sigaction(ending[i], &action, NULL);
}

static void announce_choice(const struct minimizer *minimizer)
{
	const struct findings *findings = &minimizer->verdict.findings;

	notice("keeping %s  %s", minimizer->id, minimizer_finding(minimizer)->title);
	for (size_t i = 0; i < findings->count; i++)
		if (!streq(findings->at[i].id, minimizer->id))
			notice("for \"%s\", run again with --finding %s", findings->at[i].title,
			       findings->at[i].id);
}

static bool carry_on(struct minimizer *minimizer)
{
	struct job *job = (struct job *)minimizer;
	bool has_changed = minimizer->revision != job->saved_revision;

	if (has_changed && !job->saved_revision)
		announce_choice(minimizer);
	mask_signals(SIG_BLOCK);
	if (has_changed && !job->is_stream &&
	    scenario_save(&minimizer->best, job->output, &job->failure))
		return false;
	job->saved_revision = minimizer->revision;
	prepare_signal_output(job);
	mask_signals(SIG_UNBLOCK);
	if (minimizer->revision && (has_changed || deadline_passed(job->next_line))) {
		notice("trial %u, %s: %zu calls left", minimizer->trials, minimizer->stage,
		       minimizer->best.count);
		job->next_line = deadline_in(PLAIN_LINE_EVERY);
	}
	return !job->time || !deadline_passed(job->start + job->time);
}

static int conclude(const struct job *job, int err, const struct error *error)
{
	const struct minimizer *minimizer = &job->minimizer;
	const struct finding *finding = minimizer_finding(minimizer);
	const char *untested = err == -ESRCH			  ? minimizer->verdict.untested :
			       !err || (finding && err == -EINTR) ? "" :
								    error->text;
	json_auto_t *json = outcome_json(job, untested, !err);
	auto_text text = { 0 };

	if (*job->failure.text)
		return command_fail(EXIT_USAGE, &job->failure);
	if (finding) {
		scenario_print(&minimizer->best, &text);
		text_puts(&text, "\n");
		finding_describe(finding, &text);
		describe_outcome(job, !err, &text);
		print_plain(result_stream(job->options->json), "%s", text.data);
	} else if (!*untested) {
		notice("nothing to minimize: %s", error->text);
		result_print_findings(stderr, &minimizer->verdict.findings);
	}
	result_print_oracles(machine_oracles(job->machine));
	if (*untested)
		notice("%s", untested);
	if (job->options->json)
		result_print_json(json);
	return *untested ? EXIT_UNTESTED : finding ? EXIT_CLEAN : EXIT_FINDING;
}

static int load_inputs(const struct options *options, struct scenario *joined, struct error *error)
{
	for (size_t i = 0; i < options->inputs.count; i++) {
		auto_scenario next = { 0 };
		int err = input_load(options->work, options->inputs.at[i], &next, error);

		if (err)
			return err;
		if (!scenario_join(joined, &next))
			return error_set(error, -E2BIG, "with %s there are more than %d calls",
					 options->inputs.at[i], MAX_CALLS);
	}
	return 0;
}

static int run(int argc, char **argv)
{
	struct job job = { .minimizer.carry_on = carry_on, .start = clock_now() };
	auto_options options = options_parse(&usage, argc, argv, &job);
	auto_free char *id =
		input_finding_id(options.work, options.inputs.at[options.inputs.count - 1]);
	auto_scenario input = { 0 };
	auto_machine machine = { .oracles = oracles_without_guest() };
	struct stat status;
	struct error error;

	if (load_inputs(&options, &input, &error) || output_check(job.output, &error))
		return command_fail(EXIT_USAGE, &error);
	job.is_stream = !stat(job.output, &status) && !S_ISREG(status.st_mode);
	job.options = &options;
	job.input_calls = input.count;
	job.machine = &machine;
	job.minimizer.runner = &machine.runner;
	job.minimizer.known = &options.known;
	job.minimizer.wanted = job.minimizer.wanted ?: id;
	carry_on(&job.minimizer);

	int err = machine_prepare(&machine, &options.guest, &error);

	err = err ?: machine_start(&machine, &error);
	if (err)
		return result_not_started(err, &error, options.json, machine_oracles(&machine));
	job.start = clock_now();
	err = minimize(&job.minimizer, &input, &error);

	struct machine_stack stack = machine_stack(&machine);

	err = err   ?:
		      bugs_identify(&options.known, &stack.stack, &job.minimizer.best,
				    &job.minimizer.verdict, &error);
	if (!err && job.names_sites)
		err = scenario_name_sites(&machine.runner, &job.minimizer.best,
					  job.minimizer.verdict.report, job.minimizer.id, NULL,
					  &error);
	mask_signals(SIG_BLOCK);
	if ((job.is_stream || job.names_sites) && job.minimizer.revision)
		scenario_save(&job.minimizer.best, job.output, &job.failure);

	int code = conclude(&job, err, &error);

	minimizer_free(&job.minimizer);
	return code;
}

COMMAND("minimize", run, "Shrink a scenario to the calls that its finding needs");
