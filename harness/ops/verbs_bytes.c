/* Putting bytes into a region, and checking those that arrived. The fuzzer has no use for checks.
 */
#include "ops/shared/support.h"
#include "ops/verbs.h"
#include "ops/shared/buffer.h"
#include "ops/shared/wait.h"

#define OP_FAMILY data_family

#define PATTERN                                                                    \
	USES(mr, mr), RANGE(offset, 0, 0, 1 << 20), RANGE(length, 64, 0, 1 << 20), \
		RANGE(pattern, 1, 0, 255), SKIP_IF(!MR_CAN_TOUCH(mr, offset, length))
#define WORD                                                             \
	USES(mr, mr), RANGE(offset, 0, 0, 1 << 20), INT(value, 0, 0, 4), \
		SKIP_IF(!MR_CAN_TOUCH(mr, offset, sizeof(int64_t)))

/* Pattern 0 is zeros. The others count up with a prime period, so that misplaced bytes show. */
static uint8_t pattern_byte(int pattern, int position)
{
	return pattern ? pattern + position % 251 : 0;
}

static bool has_pattern(const uint8_t *bytes, int length, int pattern)
{
	for (int i = 0; i < length; i++)
		if (bytes[i] != pattern_byte(pattern, i))
			return false;
	return true;
}

OP(mr_fill, RETURNS_NOTHING, PATTERN, ROW(.flags = OP_NO_FAULTS, .weight = 1))
{
	for (int i = 0; i < length; i++)
		((uint8_t *)mr->addr)[offset + i] = pattern_byte(pattern, i);
}

OP(mr_check, RETURNS(minus_one), PATTERN, WAIT(timeout, 0), ROW(.flags = OP_NO_FAULTS | OP_BY_HAND))
{
	for (long long until = 0; !has_pattern((uint8_t *)mr->addr + offset, length, pattern);)
		if (!wait_more(&until, timeout))
			return fail_with(EBADMSG);
	return 0;
}

OP(mr_fill_word, RETURNS_NOTHING, WORD, ROW(.flags = OP_NO_FAULTS, .weight = 1))
{
	int64_t word = value;

	memcpy((char *)mr->addr + offset, &word, sizeof(word));
}

OP(mr_check_word, RETURNS(minus_one), WORD, WAIT(timeout, 0),
   ROW(.flags = OP_NO_FAULTS | OP_BY_HAND))
{
	int64_t word = value;

	for (long long until = 0; memcmp((char *)mr->addr + offset, &word, sizeof(word)) != 0;)
		if (!wait_more(&until, timeout))
			return fail_with(EBADMSG);
	return 0;
}
