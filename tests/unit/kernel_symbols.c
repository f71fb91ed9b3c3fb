#include <setjmp.h>
#include <stdarg.h>

#include "base/file.h"
#include "base/process.h"
#include "host/symbols/kernel_symbols.h"

#include <cmocka.h>

/* A relocatable object, as a kernel module is. Each source line is one byte of code. */
static const char source[] = ".text\n"
			     ".type first, @function\n"
			     "first: nop\n"
			     "ret\n"
			     ".size first, . - first\n"
			     ".type second.cold, @function\n"
			     "second.cold: nop\n"
			     "nop\n"
			     "ret\n"
			     ".size second.cold, . - second.cold\n";

/* As in a developer's tree: listed in modules.order, with absolute paths. */
#define BUILD_TREE_MODULE                                                                           \
	"mkdir net && cc -g -O1 -fcf-protection=none -c \"$(pwd -P)/own.c\" -o net/rdma-own.ko && " \
	"echo net/rdma-own.o >modules.order"

static const char inlining[] = "#define INLINE static inline __attribute__((always_inline))\n"
			       "INLINE void inner(void) { __asm__ volatile(\"nop\"); }\n"
			       "INLINE void middle(void) { inner(); }\n"
			       "void outer(void) { middle(); }\n";

static int make_kernel_dir(void **state)
{
	static const char *const argv[] = {
		"sh", "-c",
		"mkdir debug && as -g --debug-prefix-map \"$(pwd -P)\"=. demo.s -o debug/demo.ko && "
		"cp debug/demo.ko vmlinux && as demo.s -o debug/bare.ko && cp demo.s debug/text.ko && " BUILD_TREE_MODULE,
		NULL
	};
	auto_free char *dir = xasprintf("%s/rxefuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	auto_text output = { 0 };
	struct error error;

	assert_non_null(mkdtemp(dir));
	*state = realpath(dir, NULL);

	auto_free char *path = xasprintf("%s/demo.s", dir), *own = xasprintf("%s/own.c", dir);

	assert_int_equal(file_write(own, inlining, strlen(inlining), &error), 0);
	assert_int_equal(file_write(path, source, strlen(source), &error), 0);
	return process_run(&(struct spawn){ .argv = argv, .dir = dir }, deadline_in(SECONDS(60)),
			   &output, &error);
}

static int remove_kernel_dir(void **state)
{
	auto_free char *dir = *state;

	return dir_remove(dir);
}

static void expect(const char *dir, const char *log, const char *annotated)
{
	auto_text out = { 0 };

	kernel_symbols_annotate(dir, log, &out);
	assert_string_equal(text_str(&out), annotated);
}

static void a_return_address_gets_the_line_of_its_call(void **state)
{
	expect(*state, "[    1.000000]  second.cold+0x2/0x10 [demo]\r\n first+0x2/0x2 [demo]",
	       "[    1.000000]  second.cold+0x2/0x10 [demo] demo.s:8\r\n"
	       " first+0x2/0x2 [demo] demo.s:4");
}

static void the_instruction_pointer_gets_its_own_line(void **state)
{
	expect(*state, "RIP: 0010:second.cold+0x2/0x3 [demo]\n",
	       "RIP: 0010:second.cold+0x2/0x3 [demo] demo.s:9\n");
}

static void a_frame_without_a_module_is_looked_up_in_vmlinux(void **state)
{
	expect(*state, " first+0x1/0x2\n", " first+0x1/0x2 demo.s:3\n");
}

static void what_cannot_be_resolved_is_copied(void **state)
{
	static const char log[] = "text\n\n first+0x1/0x2 [bare]\n first+0x1/0x2 [text]\n"
				  " first+0x1/0x2 [missing]\n third+0x1/0x2 [demo]\n"
				  " first+0x9/0x10 [demo]\n second.cold+0x1/0x2 [demo]\n+0x\n";

	expect(*state, log, log);
	expect("/nonexistent", " first+0x1/0x2 [demo]\n", " first+0x1/0x2 [demo]\n");
	expect(NULL, " first+0x1/0x2 [demo]\n", " first+0x1/0x2 [demo]\n");
}

static void a_frame_gets_the_functions_that_were_inlined_there(void **state)
{
	expect(*state, " outer+0x1/0x10 [rdma_own]\n",
	       " outer+0x1/0x10 [rdma_own] own.c:2 in inner, inlined at own.c:3"
	       " in middle, inlined at own.c:4\n");
}

static void a_finding_lists_its_frames_from_the_innermost(void **state)
{
	static const char log[] = "WARNING: own.c:2 at outer+0x0/0x10 [rdma_own], CPU#0: a/1\n"
				  "RIP: 0010:outer+0x0/0x10 [rdma_own]\n <TASK>\n"
				  " helper+0x1/0x9\n caller+0x1/0x9 [ib_core]\n </TASK>\n";
	auto_findings findings = { 0 };

	findings_add(&findings, "kernel", "kernel", "WARNING in outer", "WARNING in outer");
	kernel_symbols_add_frames(*state, log, &findings);

	auto_free char *frames = json_dumps(json_object_get(findings.at->facts, "frames"), 0);

	assert_string_equal(frames, "[\"inner\", \"middle\", \"outer\", \"caller\"]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_return_address_gets_the_line_of_its_call),
		cmocka_unit_test(the_instruction_pointer_gets_its_own_line),
		cmocka_unit_test(a_frame_without_a_module_is_looked_up_in_vmlinux),
		cmocka_unit_test(a_frame_gets_the_functions_that_were_inlined_there),
		cmocka_unit_test(a_finding_lists_its_frames_from_the_innermost),
		cmocka_unit_test(what_cannot_be_resolved_is_copied),
	};

	return cmocka_run_group_tests(tests, make_kernel_dir, remove_kernel_dir);
}
