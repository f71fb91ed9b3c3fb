/* rxefuzz shell */
#include <errno.h>
#include <unistd.h>

#include "cli/input.h"
#include "cli/result.h"
#include "cli/session_options.h"
#include "scenario/address.h"
#include "scenario/capability.h"
#include "scenario/print.h"
#include "triage/judge/judge.h"
#include "watch/host/debugger.h"

enum {
	OPTION_GDB = FIRST_JOB_OPTION
};

struct shell {
	/* This member must be first: the frame handler casts it to the shell. */
	struct run run;
	struct session_options session;
	const char *command;
	bool with_gdb;
	struct scenario scenario;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct shell *shell = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &shell->session;
	else if (key == 'c')
		shell->command = value;
	else if (key == OPTION_GDB)
		shell->with_gdb = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option own_options[] = {
	{ "command", 'c', "LINE", 0, "Run this line of shell, and end", 0 },
	{ "gdb", OPTION_GDB, NULL, 0, "Let gdb attach to the guest's kernel, and print how", 0 },
	{ 0 },
};

static const struct usage usage = {
	.argp = { own_options, parse_option, "[INPUT]",
		  "Opens a shell in a guest with rxe ready and the host's files. What it writes is thrown away, except in --writable folders. With an INPUT, the command 'repro' runs that in this guest. The exit code is the shell's.\v"
		  "Examples:\n  rxefuzz shell -c ibv_devinfo\n  rxefuzz shell --gdb --kernel fast 9f2c41d07a6be355",
		  .children = session_argp },
	.groups = WITH_WORK | WITH_GUEST,
	.most_inputs = 1,
};

/*
 * Unlike struct machine, this keeps a guest that the scenario has damaged, for the user to inspect.
 */
static void run_scenario(struct guest *guest, const struct scenario *scenario,
			 struct verdict *verdict)
{
	struct wire *wire = guest->qemu.wire;
	uint32_t missing = scenario_requires(scenario) & ~guest->hello.capabilities;

	verdict_reset(verdict, scenario);
	if (missing) {
		SET_TEXT(verdict->untested, "%s", capability_cure(missing));
		return;
	}
	wire->request.flags = 0;
	wire->request.count = (uint32_t)scenario->count;
	for (size_t i = 0; i < scenario->count; i++)
		wire->request.calls[i] = scenario->calls[i];

	int err = guest_request(guest, "scenario", deadline_in(SECONDS(24 * 3600)));
	size_t logged = wire->log_length;

	report_import(verdict->report, &wire->report, scenario);
	if (err)
		text_puts(&verdict->log, text_str(&guest->console));
	else
		text_add(&verdict->log, wire->log, strnlen(wire->log, MIN(logged, WIRE_LOG_SIZE)));
	verdict->guest_fate = !err ? GUEST_ALIVE : err == -EPIPE ? GUEST_DIED : GUEST_SILENT;
	judge(scenario, verdict);
}

static void describe_verdict(const struct scenario *scenario, const struct verdict *verdict,
			     struct text *out)
{
	for (size_t i = 0; i < scenario->count; i++) {
		const struct call_result *result = &verdict->report->calls[i];

		text_printf(out, "%5u  %-12s ", scenario->calls[i].line,
			    result->status == CALL_NOT_REACHED ? "-" : call_result_name(result));
		call_print(scenario, &scenario->calls[i], out);
		text_puts(out, "\n");
	}
	text_puts(out, text_str(&verdict->log));
	for (size_t i = 0; i < verdict->findings.count; i++)
		finding_describe(&verdict->findings.at[i], out);
	if (!verdict->findings.count)
		text_printf(out, "%s%s\n", *verdict->untested ? "untested: " : "clean",
			    verdict->untested);
}

static void reproduce(struct shell *shell)
{
	const char *line_end = shell->run.flags & JOB_TERMINAL_IN ? "\r\n" : "\n";
	auto_verdict verdict = { 0 };
	auto_text text = { 0 };

	run_scenario(&shell->run.session->guest, &shell->scenario, &verdict);
	describe_verdict(&shell->scenario, &verdict, &text);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && rest;) {
		print_plain(stdout, "%s", line);
		fputs(line_end, stdout);
	}
	fflush(stdout);

	char code = (char)result_exit_code(&verdict.findings, verdict.untested);

	run_send(&shell->run, FRAME_REPRO_DONE, &code, 1);
}

static void on_frame(struct run *run, enum frame_kind kind, const char *bytes MAYBE_UNUSED,
		     size_t length MAYBE_UNUSED)
{
	if (kind == FRAME_REPRO && (run->flags & JOB_WITH_REPRO))
		reproduce((struct shell *)run);
	else if (kind == FRAME_STATUS)
		run_send(run, FRAME_STOP, NULL, 0);
}

static void offer_repro(struct shell *shell, struct session *session, const struct options *options)
{
	auto_free char *search = xasprintf(JOB_DIR "/bin:%s", getenv("PATH") ?: "/usr/bin:/bin");
	auto_free char *path = input_path(options->work, options->inputs.at[0]);
	auto_free char *absolute = realpath(path, NULL);

	shell->run.flags |= JOB_WITH_REPRO;
	session_set_variable(session, "PATH", search);
	session_set_variable(session, "RXEFUZZ_SCENARIO", absolute ?: path);
	if (!shell->command)
		notice("'repro' runs %s in this guest", path);
}

static int explain_end(const struct run *run)
{
	if (*run->failure)
		notice("%s", run->failure);
	else if (run->guest_fate != GUEST_ALIVE)
		notice("the guest %s; its console:",
		       run->guest_fate == GUEST_DIED ? "died" : "stopped answering");
	else
		return run->has_status ? run->exit_status : EXIT_UNTESTED;
	print_plain(stderr, "%s", text_str(&run->log));
	return EXIT_UNTESTED;
}

static int open_shell(struct shell *shell, const struct options *options)
{
	const char *program = getenv("SHELL") ?: "";
	auto_debugger debugger = { 0 };
	auto_session session = { 0 };
	auto_names arguments = { 0 };
	struct job_input input = { 0 };
	struct error error;
	int err = session_prepare(&session, &options->guest, &shell->session, &error);

	if (!err && shell->with_gdb && !(err = debugger_open(&debugger, &session, &error)))
		notice("to debug the kernel, run in another terminal: gdb -x %s", debugger.script);
	if (err)
		return result_no_guest(err, &error, false);
	names_add(&arguments, access(program, X_OK) ? "/bin/sh" : program);
	if (shell->command) {
		names_add(&arguments, "-c");
		names_add(&arguments, shell->command);
	} else if (isatty(STDIN_FILENO)) {
		notice("%s is at %s and %s at %s; 'exit' ends the guest", device_string(0),
		       address_string(ADDRESS_dev0), device_string(1),
		       address_string(ADDRESS_dev1));
	}
	shell->run = (struct run){ .arguments = &arguments,
				   .output = STDOUT_FILENO,
				   .errors = STDERR_FILENO,
				   .input = &input,
				   .interactive = true,
				   .on_frame = on_frame };
	if (options->inputs.count)
		offer_repro(shell, &session, options);
	err = session_run(&session, &shell->run, &error);
	return err ? result_no_guest(err, &error, false) : explain_end(&shell->run);
}

static int run(int argc, char **argv)
{
	struct shell shell = { 0 };
	auto_options options = options_parse(&usage, argc, argv, &shell);
	struct error error;
	int code = options.inputs.count && input_load(options.work, options.inputs.at[0],
						      &shell.scenario, &error) ?
			   command_fail(EXIT_USAGE, &error) :
			   open_shell(&shell, &options);

	run_free(&shell.run);
	names_free(&shell.session.writable);
	scenario_free(&shell.scenario);
	return code;
}

COMMAND("shell", run, "Open a shell in a guest with rxe ready and the host's files");
