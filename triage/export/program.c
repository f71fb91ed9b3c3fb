#include "triage/export/program.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>

#include "triage/export/head.h"
#include "triage/export/script.h"

#define ATTEMPTS 20
/* As in the kit's child.c. */
#define USUAL_PATIENCE_S 15
/* For all the calls of a plain program together. */
#define PLAIN_PATIENCE_S 10

struct program {
	const struct program_recipe *recipe;
	struct unit unit;
	struct fault_needs needs;
	int64_t longest_wait_ms;
};

static void program_free(struct program *program)
{
	unit_free(&program->unit);
	names_free(&program->needs.functions);
	names_free(&program->needs.stopped_functions);
}

static bool opens_librdmacm(const struct scenario *scenario)
{
	for (const struct call *call = scenario->calls; call < scenario->calls + scenario->count;
	     call++)
		for (size_t i = 0; call_op(call)->args[i].name; i++) {
			const struct arg *arg = &call_op(call)->args[i];

			if (arg->to_string &&
			    starts_with(arg->to_string(call->args[i]) ?: "", "librdmacm"))
				return true;
		}
	return false;
}

static void define(struct unit *unit, const char *format, ...) PRINTF(2, 3);

static void define(struct unit *unit, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	auto_free char *code = xvasprintf(format, arguments);
	va_end(arguments);
	unit_append_with_kit(unit, code);
}

/* Some calls allocate lasting tables, so the heap's baseline makes the same calls. */
static void write_control(struct program *program, bool is_heap)
{
	define(&program->unit,
	       "static void trial(void)\n{\n\tscenario();\n\ttake_library_state();\n}");
	if (is_heap)
		define(&program->unit,
		       "static void control(void)\n{\n\tfaults_off = 1;\n\ttrial();\n}");
}

static void write_counting(struct program *program)
{
	const struct check *check = program->recipe->check;
	const struct gauge *gauge = check->gauge;
	const char *counter = gauge->argument ? "count_objects" : gauge->counter;
	bool is_heap = gauge == &resource_find("heap", NULL)->gauge,
	     forks = check->method == CHECK_GROWTH_PAST_EXIT;
	struct unit *unit = &program->unit;

	if (gauge->argument)
		define(unit, "static long count_objects(void)\n{\n\treturn %s(\"%s\");\n}",
		       gauge->counter, gauge->argument);
	if (forks)
		define(unit, "static void trial(void)\n{\n\tint verdict = in_child(scenario);\n\n"
			     "\tif (verdict)\n\t\texit(verdict);\n}");
	if (check->method != CHECK_LEFTOVER) {
		define(unit,
		       "static void check(void)\n{\n\tcheck_growth(\"%s\", %s, %s, %d, %d);\n}",
		       gauge->noun, counter, forks ? "trial" : "scenario", gauge->rounds,
		       gauge->too_many);
		return;
	}
	write_control(program, is_heap);
	define(unit, "static void check(void)\n{\n\tcheck_leftover(\"%s\", %s, trial, %s, %d);\n}",
	       gauge->noun, counter, is_heap ? "control" : "take_library_state", is_heap ? 32 : 1);
}

/* The statements of main() that come to a verdict. */
static void write_attempts(struct program *program, struct text *out)
{
	const struct check *check = program->recipe->check;
	const char *subject = check->gauge ? "check" : "scenario";
	const char *attempt = program->needs.sweeps ? "each_allocation" : "in_child";
	bool reads_log = check->method == CHECK_KERNEL_LOG || check->method == CHECK_UNLOAD;

	if (check->gauge && !program->needs.sweeps && !check->repeats) {
		text_puts(out, "\tcheck();\n\treturn conclude(0);\n");
		return;
	}
	if (program->longest_wait_ms > 5000)
		text_printf(out, "\tpatience = %" PRId64 ";\n",
			    USUAL_PATIENCE_S + program->longest_wait_ms / 1000);
	text_puts(out, reads_log ? "\n\tint kernel_log = open_kernel_log();\n" : "\n");
	if (check->repeats)
		text_printf(out, "\tint verdict = repeat(%d, %s, %s);\n\n", ATTEMPTS, attempt,
			    subject);
	else if (program->needs.stops_kernel && !check->gauge)
		text_printf(out, "\tint verdict = race(%s, %s);\n\n", attempt, subject);
	else
		text_printf(out, "\tint verdict = %s(%s);\n\n", attempt, subject);
	if (check->method == CHECK_UNLOAD) {
		define(&program->unit,
		       "static void unload_driver(void)\n{\n\tunload_module(\"%s\");\n}",
		       program->recipe->siw ? "siw" : "rdma_rxe");
		text_puts(out, "\tif (!verdict)\n\t\tverdict = in_child(unload_driver);\n");
	}
	if (check->method == CHECK_KMEMLEAK)
		text_printf(out, "\treturn conclude(check_kmemleak(\"%s\", verdict));\n",
			    check->function);
	else if (check->method == CHECK_MANAGEMENT)
		text_puts(out, "\treturn conclude(check_management(verdict));\n");
	else if (reads_log)
		text_puts(out, "\treturn conclude(check_kernel_log(kernel_log, verdict));\n");
	else
		text_puts(out, "\treturn conclude(verdict);\n");
}

static void write_plain_growth(const struct gauge *gauge, struct text *out)
{
	text_printf(
		out,
		"\tlong growth = %1$d;\n\n"
		"\tscenario();\n"
		"\tstderr = fopen(\"/dev/null\", \"w\");\n"
		"\t/* What the first rounds keep may be a cache. Growth that goes on is a leak. */\n"
		"\tfor (int batch = 0; batch < 2 && growth >= %1$d; batch++) {\n"
		"\t\tgrowth = -%2$s();\n"
		"\t\tfor (int round = 0; round < %3$d; round++)\n"
		"\t\t\tscenario();\n"
		"\t\tgrowth += %2$s();\n"
		"\t}\n"
		"\tif (growth >= %1$d)\n"
		"\t\tFOUND(\"leak of %4$s: %%.1f a round\", growth / %3$d.0);\n",
		gauge->too_many, gauge->counter, gauge->rounds, gauge->noun);
}

static void write_plain(const struct program *program, struct text *out)
{
	const struct report *report = program->recipe->report;
	const char *signal_name = sigabbrev_np(report->head.signal);

	if (program->recipe->check->gauge) {
		write_plain_growth(program->recipe->check->gauge, out);
	} else {
		if (report_has_hung(report))
			text_printf(
				out,
				"\tpthread_create(&(pthread_t){ 0 }, NULL, watch_for_hang, (void *)%" PRId64
				"L);\n",
				PLAIN_PATIENCE_S + program->longest_wait_ms / 1000);
		else if (!streq(program->recipe->finding->kind, "contract"))
			text_printf(out, "\tsignal(SIG%s, on_crash);\n", signal_name ?: "SEGV");
		text_puts(out, "\tscenario();\n");
	}
	text_printf(out, "\tputs(\"no sign of the bug\");\n%s",
		    program->recipe->is_selftest ? "\treturn 0;\n" : "");
}

static void write_main(struct program *program)
{
	const struct program_recipe *recipe = program->recipe;
	const char *preamble = program->unit.loads_librdmacm ? "\tcheck_unlinked();\n" : "";
	auto_text body = { 0 };

	if (recipe->check->is_plain) {
		write_plain(program, &body);
	} else {
		if (recipe->check->gauge)
			write_counting(program);
		text_puts(&body, "\tsetbuf(stdout, NULL);\n");
		write_attempts(program, &body);
	}
	if (!recipe->is_selftest) {
		define(&program->unit, "int main(void)\n{\n%s%s}", preamble, body.data);
		return;
	}
	define(&program->unit, "static int reproduce(void)\n{\n%s}", body.data);
	head_write_selftest(recipe, preamble, &program->unit);
}

void program_write(const struct program_recipe *recipe, struct text *out)
{
	const struct check *check = recipe->check;
	auto_transcript transcript = transcript_make(recipe->scenario, recipe->report,
						     check->gauge && check->gauge->is_reaped);
	AUTO(program_free)
	struct program program = {
		.recipe = recipe,
		.unit = { .loads_librdmacm = opens_librdmacm(recipe->scenario),
			  .is_plain = check->is_plain },
		.needs = { .prefers_probe = check->prefers_probe,
			   .has_one_fault = check->is_plain && faults_are_one(&transcript) },
	};
	struct script_style style = { .with_warm_up = check->method == CHECK_LEFTOVER,
				      .wears_out = check->method == CHECK_WEAR };

	script_write(&transcript, style, &program.unit, &program.needs, &program.longest_wait_ms);
	faults_write_wrappers(&program.needs,
			      (recipe->guard_heap || check->guards_heap) &&
				      recipe->report->head.ending == ENDING_CRASH,
			      &program.unit);
	write_main(&program);
	head_write(recipe, &program.needs, text_str(&program.unit.code), out);
	unit_print(&program.unit, out);
}
