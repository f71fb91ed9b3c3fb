/* Finding basic blocks and error codes in machine code. */
#include "host/symbols/instructions.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define REGION(code) (&(struct code_region){ (const uint8_t *)(code), 0, sizeof(code) - 1, 0 })

/* test; je 7; xor; ret; then mov $-22; ret; padding; ret */
static const char branching[] = "\x85\xff\x74\x03\x31\xc0\xc3"
				"\xb8\xea\xff\xff\xff\xc3"
				"\x90\x90\xc3";

static void blocks_start_at_targets_and_after_jumps_but_not_in_padding(void **state MAYBE_UNUSED)
{
	auto_free bool *starts = instructions_find_blocks(REGION(branching));

	assert_non_null(starts);
	for (size_t i = 0; i < sizeof(branching) - 1; i++)
		assert_int_equal(starts[i], i == 0 || i == 4 || i == 7 || i == 15);
}

static void code_with_data_in_it_gets_no_breakpoints(void **state MAYBE_UNUSED)
{
	assert_null(instructions_find_blocks(REGION("\xc3\x06\x07")));
	/* A jump to the second byte of a move. */
	assert_null(instructions_find_blocks(REGION("\xeb\x01\xb8\xc3\x00\x00\x00")));
}

static void an_errno_marks_an_error_path_unless_a_test_follows(void **state MAYBE_UNUSED)
{
	assert_true(instructions_make_error(REGION(branching), 7, 13));
	assert_false(instructions_make_error(REGION(branching), 4, 7));
	assert_false(instructions_make_error(REGION("\xb8\xea\xff\xff\xff\x85\xff\x74\x00"), 0, 9));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_start_at_targets_and_after_jumps_but_not_in_padding),
		cmocka_unit_test(code_with_data_in_it_gets_no_breakpoints),
		cmocka_unit_test(an_errno_marks_an_error_path_unless_a_test_follows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
