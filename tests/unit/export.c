/* The text of reproducers, and what counts as verified. Programs are compiled, but never run. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file.h"
#include "base/process.h"
#include "host/generate/mutate.h"
#include "scenario/parse.h"
#include "triage/export/export.h"
#include "triage/export/transcript.h"
#include "triage/export/program.h"

static char dir[] = "/tmp/rxefuzz-test-XXXXXX";
static char path[sizeof(dir) + 16];

static struct scenario parse(const char *text)
{
	struct scenario scenario = { 0 };
	struct error error;

	if (scenario_parse("test", text, strlen(text), &scenario, &error))
		fail_msg("%s", error.text);
	return scenario;
}

static char *write_with(const struct scenario *scenario, const struct check *check,
			const char *text)
{
	auto_free struct report *report = xcalloc(1, sizeof(*report));
	auto_findings findings = { 0 };
	struct program_recipe recipe = {
		.scenario = scenario,
		.report = report,
		.finding = findings_add(&findings, "leak", "library", "cause", text),
		.check = check ?: &(struct check){ .method = CHECK_SURVIVAL },
		.name = text,
		.status = text,
	};
	struct text source = { 0 };

	transcript_guess_report(scenario, report);
	program_write(&recipe, &source);
	return source.data;
}

static char *export_text(const char *text)
{
	auto_scenario scenario = parse(text);

	return write_with(&scenario, NULL, "test");
}

static void assert_builds(const char *source, const char *compiler, const char *mode)
{
	const char *argv[] = { compiler,  "-Wall",     "-Wextra", "-Werror",  mode,
			       "repro.c", "-o",	       "repro",	  "-lrdmacm", "-libverbs",
			       "-ldl",	  "-lpthread", NULL };
	auto_text messages = { 0 };
	struct error error;

	if (streq(mode, "-fsyntax-only"))
		argv[6] = NULL;
	assert_int_equal(file_write(path, source, strlen(source), &error), 0);
	if (process_run(&(struct spawn){ .argv = argv, .dir = dir }, deadline_in(SECONDS(100)),
			&messages, &error)) {
		fprintf(stderr, "%s\n%s\n", source, text_str(&messages));
		fail_msg("%s %s refuses it", compiler, mode);
	}
}

static void assert_builds_everywhere(const char *source)
{
	assert_builds(source, "gcc", "-O2");
	assert_builds(source, "clang", "-O0");
}

static size_t add_op(struct scenario *scenario, size_t op, struct rng *rng);

static size_t add_maker(struct scenario *scenario, const struct kind *kind)
{
	size_t best = SIZE_MAX, fewest = SIZE_MAX;

	for (size_t op = 0; op < op_count(); op++) {
		size_t handles = 0;

		for (const struct arg *arg = op_at(op)->args; arg->name; arg++)
			handles += arg->type != ARG_HANDLE || arg->optional ? 0 :
				   arg->kind == kind			    ? 99 :
									      1;
		if (op_gives_handle(op_at(op)) && (!kind || op_at(op)->makes == kind) &&
		    handles < fewest) {
			best = op;
			fewest = handles;
		}
	}
	assert_int_not_equal(best, SIZE_MAX);
	return add_op(scenario, best, NULL);
}

/* With @rng, every optional handle is given and every number is random. */
static size_t add_op(struct scenario *scenario, size_t op, struct rng *rng)
{
	const struct arg *args = op_at(op)->args;
	struct call call = call_new(op);

	for (size_t i = 0; args[i].name; i++) {
		if (args[i].type == ARG_HANDLE && (rng || !args[i].optional))
			call.args[i] = (int64_t)add_maker(scenario, args[i].kind);
		else if (rng)
			call.args[i] = generate_value(rng, &args[i]);
	}
	SET_TEXT(call.name, "%s", op_gives_handle(op_at(op)) ? "x" : "");
	scenario_insert(scenario, scenario->count, &call);
	return scenario->count - 1;
}

/* Each op is built alone, so that another op's headers cannot hide a missing one. */
static void every_op_builds_alone(void **state MAYBE_UNUSED)
{
	for (size_t op = 0; op < op_count(); op++) {
		auto_scenario scenario = { 0 };

		add_op(&scenario, op, NULL);

		auto_free char *source = write_with(&scenario, NULL, op_at(op)->name);

		assert_builds(source, "clang", "-fsyntax-only");
	}
}

static void
all_ops_build_together_with_fixed_and_with_differing_arguments(void **state MAYBE_UNUSED)
{
	for (size_t calls = 1; calls <= 2; calls++) {
		auto_scenario scenario = { 0 };
		struct rng rng = { .seed = calls };

		for (size_t i = 0; i < calls * op_count(); i++)
			add_op(&scenario, i % op_count(), &rng);

		auto_free char *source = write_with(&scenario, NULL, "all");

		assert_builds(source, "gcc", "-O1");
		assert_builds(source, "clang", "-fsyntax-only");
	}
}

static void fuzzed_scenarios_build(void **state MAYBE_UNUSED)
{
	for (uint64_t seed = 0; seed < 8; seed++) {
		struct generator generator = { .rng.seed = seed, .capabilities = UINT32_MAX };
		auto_scenario scenario = scenario_generate(&generator);

		for (int i = 0; i < 30; i++)
			scenario_mutate(&generator, &scenario);

		auto_free char *source = write_with(&scenario, NULL, "fuzzed");

		assert_builds(source, seed % 2 ? "gcc" : "clang", "-O0");
	}
}

static void every_check_builds(void **state MAYBE_UNUSED)
{
	static const char *const findings[][3] = {
		{ "leak", "library", "fd" },	  { "leak", "library", "pool:cq" },
		{ "leak", "library", "mapping" }, { "leak", "library", "heap" },
		{ "leak", "kernel", "pinned" },	  { "leak", "kernel", "task" },
		{ "leak", "kernel", "kmem" },	  { "kernel", "kernel", "" },
		{ "crash", "library", "" },	  { "contract", "library", "" },
	};
	auto_scenario faulted =
		parse("ctx = ibv_open_device()\nibv_alloc_pd(ctx) fail(kalloc=1)\n");
	auto_scenario plain = parse("ctx = ibv_open_device()\n");
	auto_free struct report *report = xcalloc(1, sizeof(*report));
	auto_names built = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(findings); i++) {
		auto_findings all = { 0 };
		struct finding *finding =
			findings_add(&all, findings[i][0], findings[i][1], "", "");

		json_object_set_new(
			finding->facts, "leaked",
			json_pack("[{s:s, s:s}]", "resource", findings[i][2], "what", "a\"b"));

		const struct scenario scenario = streq(findings[i][1], "kernel") ? faulted : plain;
		struct checks checks = checks_for(finding, &scenario, report);
		auto_free struct check *list = checks.at;

		for (size_t k = 0; k < checks.count; k++) {
			auto_free char *source = write_with(&scenario, &list[k], "check");

			if (names_contain(&built, source) ||
			    ((list[k].repeats || list[k].prefers_probe) && *findings[i][2]))
				continue;
			names_add(&built, source);
			assert_builds(source, "gcc", "-O2");
			assert_builds(source, "clang", "-fsyntax-only");
		}
	}
	assert_true(built.count > 12);
}

static void every_fault_builds(void **state MAYBE_UNUSED)
{
	auto_free char *source = export_text(
		"lib = dlopen(name=librdmacm)\n"
		"rdma_create_event_channel() fail(alloc=2, sticky=1) fail(syscall=3, errno=EMFILE)\n"
		"ch = rdma_create_event_channel() fail(alloc=1, retry=1)\n"
		"id = rdma_create_id(ch) fail(drop=req) fail(dup=rep) fail(delay=rtu)\n"
		"rdma_listen(id) fail(kalloc=2, sticky=1) fail(kwork=1)\n"
		"rdma_destroy_id(id) fail(syscall=1)\n");

	assert_builds_everywhere(source);
}

static void a_short_body_becomes_the_call_with_constants_by_name(void **state MAYBE_UNUSED)
{
	auto_free char *source = export_text("ctx = ibv_open_device()\npd = ibv_alloc_pd(ctx)\n"
					     "mw = ibv_alloc_mw(pd, type=2)\n");

	assert_non_null(strstr(source, "\tMUST(mw = ibv_alloc_mw(pd, IBV_MW_TYPE_2));\n"));
	assert_true(strstr(source, "ibv_dealloc_mw(mw)") < strstr(source, "ibv_dealloc_pd(pd)"));
	assert_non_null(strstr(source, "ibv_dealloc_mw(mw)"));
	assert_null(strstr(source, "rdma_cma.h"));
	assert_null(strstr(source, "malloc"));
}

static void names_that_c_reserves_are_replaced(void **state MAYBE_UNUSED)
{
	static const char *const names[] = {
		"int",		"errno",    "linux",	"NULL",
		"scenario",	"MUST",	    "quiet",	"printf",
		"exit",		"size_t",   "st_mtime", "__LINE__",
		"ibv_alloc_pd", "no_error", "progress", "do_ibv_open_device"
	};
	auto_text text = { 0 };

	text_puts(&text, "main = ibv_open_device()\n");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		text_printf(&text, "%s = ibv_alloc_pd(main)\n", names[i]);

	auto_free char *source = export_text(text.data);

	assert_builds_everywhere(source);
}

static void markup_in_names_and_titles_stays_in_the_comment(void **state MAYBE_UNUSED)
{
	auto_scenario scenario = parse("ibv_open_device()\n");
	auto_free char *source =
		write_with(&scenario, NULL,
			   "*/\n#error escaped\n/* /*/ *\\\n/ ?\?/ \x1b[2J \r \xe2\x80\xae %n \\");

	assert_builds_everywhere(source);
	assert_true(strstr(source, "*/") > strstr(source, "&& ./repro"));
	for (const char *at = source; *at; at++)
		assert_true(*at == '\n' || *at == '\t' || (*at >= ' ' && *at <= '~'));
}

static void what_the_arguments_rule_out_is_left_out(void **state MAYBE_UNUSED)
{
	static const char start[] =
		"ctx = ibv_open_device()\npd = ibv_alloc_pd(ctx)\ncq = ibv_create_cq(ctx)\n"
		"mr = ibv_reg_mr(pd)\nqp = ibv_create_qp(pd, cq, cq)\n"
		"ibv_post_send(qp, mr, opcode=send)\n";
	auto_free char *more = xasprintf("%sibv_post_send(qp, mr, opcode=send_with_imm)\n", start);
	auto_free char *fixed = export_text(start), *varying = export_text(more);

	assert_null(strstr(fixed, "imm_data"));
	assert_null(strstr(fixed, "post_bind"));
	assert_null(strstr(fixed, ".srq"));
	assert_non_null(strstr(varying, "opcode == IBV_WR_SEND_WITH_IMM"));
	assert_builds_everywhere(fixed);
	assert_builds_everywhere(varying);
}

static void a_plain_program_builds_with_each_sort_of_call(void **state MAYBE_UNUSED)
{
	auto_scenario scenario =
		parse("lib = dlopen(name=librdmacm)\nsock = rsocket()\n"
		      "rconnect(sock) fail(alloc=1, sticky=1)\nthread()\nrpoll(sock)\n");
	auto_free char *source =
		write_with(&scenario, &(struct check){ .is_plain = true }, "plain");

	assert_null(strstr(source, "fork"));
	assert_builds_everywhere(source);
}

/* A fake guest in which the scenario leaks a descriptor, and programs exit as the test says. */
struct stage {
	struct runner runner;
	struct program_runner programs;
	const char *codes, *output;
};

static int run_leaking(struct runner *runner MAYBE_UNUSED, const struct scenario *scenario,
		       unsigned int flags MAYBE_UNUSED, struct verdict *verdict,
		       struct error *error MAYBE_UNUSED)
{
	verdict_reset(verdict, scenario);
	transcript_guess_report(scenario, verdict->report);
	verdict->report->head.ending = ENDING_DONE;
	json_object_set_new(
		findings_add(&verdict->findings, "leak", "library", "", "a leak")->facts, "leaked",
		json_pack("[{s:s}]", "resource", "fd"));
	return 0;
}

static int run_as_told(struct program_runner *programs, const struct text *executable,
		       struct program_outcome *outcome, struct error *error MAYBE_UNUSED)
{
	struct stage *stage = (struct stage *)((char *)programs - offsetof(struct stage, programs));

	assert_memory_equal(executable->data, "\177ELF", 4);
	outcome->code = *stage->codes ? *stage->codes++ - '0' : 0;
	text_puts(&outcome->output, stage->output);
	return 0;
}

static void assert_status(const char *codes, const char *output, const char *status)
{
	struct stage stage = { { run_leaking }, { .run = run_as_told }, codes, output };
	auto_scenario scenario = parse("ibv_open_device()\n");
	const struct export_job job = { .scenario = &scenario,
					.name = "test",
					.path = path,
					.runner = &stage.runner,
					.programs = &stage.programs,
					.runs = 3 };
	auto_export_result result = { 0 };
	auto_text written = { 0 };
	struct error error;

	assert_int_equal(export_write(&job, &result, &error), 0);
	assert_int_equal(file_read(path, 1 << 20, &written, &error), 0);
	assert_non_null(strstr(written.data, status));
	assert_int_equal(result.verified, starts_with(status, "Verified"));
}

static void the_true_rate_is_stated(void **state MAYBE_UNUSED)
{
	assert_status("111", "BUG: leak", "Verified: it showed the bug in 3 of 3");
	assert_status("101", "BUG: leak", "Verified: it showed the bug in 2 of 3");
}

static void a_program_that_fails_for_another_reason_is_not_verified(void **state MAYBE_UNUSED)
{
	assert_status("111111111", "BUG: killed by SIGSEGV", "NOT VERIFIED");
	assert_status("", "BUG: leak", "NOT VERIFIED");
}

static int make_dir(void **state MAYBE_UNUSED)
{
	int failed = !mkdtemp(dir);

	SET_TEXT(path, "%s/repro.c", dir);
	return failed;
}

static int remove_dir(void **state MAYBE_UNUSED)
{
	return dir_remove(dir);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_short_body_becomes_the_call_with_constants_by_name),
		cmocka_unit_test(names_that_c_reserves_are_replaced),
		cmocka_unit_test(markup_in_names_and_titles_stays_in_the_comment),
		cmocka_unit_test(what_the_arguments_rule_out_is_left_out),
		cmocka_unit_test(a_plain_program_builds_with_each_sort_of_call),
		cmocka_unit_test(every_fault_builds),
		cmocka_unit_test(every_check_builds),
		cmocka_unit_test(fuzzed_scenarios_build),
		cmocka_unit_test(all_ops_build_together_with_fixed_and_with_differing_arguments),
		cmocka_unit_test(every_op_builds_alone),
		cmocka_unit_test(the_true_rate_is_stated),
		cmocka_unit_test(a_program_that_fails_for_another_reason_is_not_verified),
	};

	return cmocka_run_group_tests(tests, make_dir, remove_dir);
}
