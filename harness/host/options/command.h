/* What a command of the rxefuzz program is made of. Each registers itself from its own file. */
#pragma once

#include <argp.h>

#include "base/error.h"

enum exit_code {
	EXIT_CLEAN = 0,
	EXIT_FINDING = 1,
	EXIT_USAGE = 2,
	EXIT_UNTESTED = 125,
};

struct command {
	const char *name;
	const char *summary;
	/* argv[0] is "rxefuzz NAME". Returns an exit code. */
	int (*run)(int argc, char **argv);
};

#define COMMAND(command_name, function, command_summary)                                       \
	static const struct command command_row = { command_name, command_summary, function }; \
	REGISTER(rxefuzz_commands, struct command, command_row)

/* Prints the error, and returns @code. */
int command_fail(enum exit_code code, const struct error *error);
/* The value of an option as a whole number within the bounds; anything else is a usage error. */
uint64_t command_number(const struct argp_state *state, const char *option, const char *value,
			uint64_t least, uint64_t most);
