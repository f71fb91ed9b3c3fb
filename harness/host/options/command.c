#include "host/options/command.h"

#include <errno.h>
#include <inttypes.h>

int command_fail(enum exit_code code, const struct error *error)
{
	notice("%s", error->text);
	return (int)code;
}

uint64_t command_number(const struct argp_state *state, const char *option, const char *value,
			uint64_t least, uint64_t most)
{
	char *end;

	errno = 0;
	uint64_t number = strtoull(value, &end, starts_with(value, "0x") ? 16 : 10);

	if (*value < '0' || *value > '9' || *end || errno || number < least || number > most)
		argp_error(state, "%s takes a whole number from %" PRIu64 " to %" PRIu64, option,
			   least, most);
	return number;
}
