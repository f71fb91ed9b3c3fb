#include "triage/export/program.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/version.h"
#include "triage/export/script.h"

#define COMMENT_COLUMNS 90U
#define ATTEMPTS 20
/* As in the kit's child.c. */
#define USUAL_PATIENCE_S 15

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
}

/* Printable ASCII that cannot end a comment or a line, and forms no trigraph. */
static char *inert(const char *text)
{
	struct text out = { 0 };

	text_puts(&out, "");
	for (const char *at = text; *at; at++) {
		bool is_markup = *at == '\\' || starts_with(at, "*/") || starts_with(at, "/*") ||
				 starts_with(at, "??");

		text_printf(&out, *at < ' ' || *at > '~' || is_markup ? "\\x%02x" : "%c",
			    (unsigned char)*at);
	}
	return out.data;
}

static void add_paragraph(struct text *out, const char *text)
{
	auto_free char *safe = inert(text);

	for (const char *rest = safe; *rest; rest += strspn(rest, " ")) {
		size_t length = strlen(rest);

		if (length > COMMENT_COLUMNS) {
			const char *space = memrchr(rest, ' ', COMMENT_COLUMNS);

			length = space ? (size_t)(space - rest) : strcspn(rest, " ");
		}
		text_printf(out, " * %.*s\n", (int)length, rest);
		rest += length;
	}
	text_puts(out, " *\n");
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

static const char *driver_module(const struct program_recipe *recipe)
{
	return recipe->siw ? "siw" : "rdma_rxe";
}

static void describe_check(const struct program *program, struct text *out)
{
	static const char *const methods[] = {
		[CHECK_SURVIVAL] =
			"It makes the calls in a child, and sees whether one crashes, blocks or misbehaves.",
		[CHECK_GROWTH] = "It repeats the calls, and sees whether the number of %s grows.",
		[CHECK_GROWTH_PAST_EXIT] =
			"It makes the calls in one process after another, and sees whether the number of %s grows.",
		[CHECK_LEFTOVER] =
			"It makes the calls once, and compares the number of %s with that in a control process.",
		[CHECK_WEAR] =
			"It makes a call fail many times, and sees whether the call still works after that.",
		[CHECK_KERNEL_LOG] =
			"It makes the calls, and reads the kernel's log. Some warnings come only once in a boot.",
		[CHECK_UNLOAD] =
			"It makes the calls, UNLOADS THE DRIVER, and reads the kernel's log. Boot again before another run.",
		[CHECK_KMEMLEAK] = "It makes the calls, and asks kmemleak (CONFIG_DEBUG_KMEMLEAK).",
	};
	const struct check *check = program->recipe->check;

	text_printf(out, methods[check->method], check->gauge ? check->gauge->noun : "");
	if (program->needs.uses_probe)
		text_puts(out,
			  " Its faults need the probe of a kernel from 'rxefuzz kernel build'.");
	else if (program->needs.sweeps)
		text_puts(out,
			  " Its faults need CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_DEBUG_FS,"
			  " with debugfs mounted.");
	text_puts(out, " It exits with 1 while the bug is there, with 0 once it is gone,"
		       " and with 125 if it cannot tell.");
}

static void write_head(const struct program *program, struct text *out)
{
	const struct program_recipe *recipe = program->recipe;
	const struct finding *finding = recipe->finding;
	auto_text origin = { 0 }, how = { 0 };

	text_puts(out, "/*\n");
	add_paragraph(out, finding ? finding->title : "The calls of a scenario that showed no bug");
	text_printf(&origin, "Written by rxefuzz " RXEFUZZ_VERSION " from %s", recipe->name);
	if (finding)
		text_printf(&origin, ", for finding %s (%s, blamed on the %s)", finding->id,
			    finding->kind, finding->blame);
	text_puts(&origin, ".");
	add_paragraph(out, origin.data);
	add_paragraph(out, recipe->status);
	describe_check(program, &how);
	add_paragraph(out, how.data);
	text_printf(out,
		    " * As root, on a machine that may crash:\n"
		    " *\n"
		    " *\tmodprobe -a veth rdma_ucm %s\n"
		    " *\tip link add veth0 address 02:00:00:00:00:01 type veth \\\n"
		    " *\t\tpeer name veth1 address 02:00:00:00:00:02\n"
		    " *\tfor i in 0 1; do\n"
		    " *\t\tme=$((i + 1)) peer=$((2 - i))\n"
		    " *\t\techo 1 >/proc/sys/net/ipv4/conf/veth$i/accept_local\n"
		    " *\t\tip link set veth$i up\n"
		    " *\t\tip addr add 192.0.2.$me/24 dev veth$i\n"
		    " *\t\tip addr add 2001:db8::$me/64 dev veth$i nodad\n"
		    " *\t\tip neigh add 192.0.2.$peer lladdr 02:00:00:00:00:0$peer dev veth$i\n"
		    " *\t\tip neigh add 2001:db8::$peer lladdr 02:00:00:00:00:0$peer dev veth$i\n"
		    " *\tdone\n"
		    " *\tfor i in 0 1; do rdma link add rxe$i type %s netdev veth$i; done\n"
		    " *\n"
		    " *\tcc -o repro repro.c -lrdmacm -libverbs -ldl -lpthread && %s./repro\n"
		    " */\n",
		    driver_module(recipe), recipe->siw ? "siw" : "rxe",
		    recipe->siw ? "RDMAV_DRIVERS=siw " : "");
	if (program->needs.functions.count)
		text_puts(out, "#undef _FORTIFY_SOURCE\n");
	text_puts(out, "#define _GNU_SOURCE 1\n");
}

static void define(struct unit *unit, const char *format, ...) PRINTF(2, 3);

static void define(struct unit *unit, const char *format, ...)
{
	auto_free char *code = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&code, format, arguments) < 0)
		abort();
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
	else
		text_printf(out, "\tint verdict = %s(%s);\n\n", attempt, subject);
	if (check->method == CHECK_UNLOAD) {
		define(&program->unit,
		       "static void unload_driver(void)\n{\n\tunload_module(\"%s\");\n}",
		       driver_module(program->recipe));
		text_puts(out, "\tif (!verdict)\n\t\tverdict = in_child(unload_driver);\n");
	}
	if (check->method == CHECK_KMEMLEAK)
		text_printf(out, "\treturn conclude(check_kmemleak(\"%s\", verdict));\n",
			    check->function);
	else if (reads_log)
		text_puts(out, "\treturn conclude(check_kernel_log(kernel_log, verdict));\n");
	else
		text_puts(out, "\treturn conclude(verdict);\n");
}

static void write_main(struct program *program)
{
	bool loads = program->unit.loads_librdmacm;
	auto_text body = { 0 };

	if (program->recipe->check->gauge)
		write_counting(program);
	write_attempts(program, &body);
	define(&program->unit, "int main(void)\n{\n\tsetbuf(stdout, NULL);\n%s%s}",
	       loads ? "\tunlink_librdmacm();\n" : "", body.data);
}

int program_write(const struct program_recipe *recipe, struct text *out, struct error *error)
{
	const struct check *check = recipe->check;
	auto_sources sources = sources_index(carried_sources);
	auto_transcript transcript = transcript_make(recipe->scenario, recipe->report,
						     check->gauge && check->gauge->is_reaped);
	AUTO(program_free)
	struct program program = {
		.recipe = recipe,
		.unit = { .sources = &sources,
			  .loads_librdmacm = opens_librdmacm(recipe->scenario) },
		.needs.prefers_probe = check->prefers_probe,
	};
	struct script_style style = { .with_warm_up = check->method == CHECK_LEFTOVER,
				      .wears_out = check->method == CHECK_WEAR };
	int err = script_write(&transcript, style, &program.unit, &program.needs,
			       &program.longest_wait_ms, error);

	if (err)
		return err;
	faults_write_wrappers(&program.needs,
			      recipe->guard_heap && recipe->report->head.ending == ENDING_CRASH,
			      &program.unit);
	write_main(&program);
	write_head(&program, out);
	unit_print(&program.unit, out);
	return 0;
}
