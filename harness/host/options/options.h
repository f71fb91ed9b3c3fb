/* The options that several commands share. */
#pragma once

#include "base/file.h"
#include "host/options/command.h"
#include "host/vm/guest.h"
#include "triage/bugs/known.h"

/* As --kernel or --rdma-core, names what would be taken without the option. */
#define DEFAULT_PATH "default"

struct options {
	const char *work;
	struct guest_options guest;
	/* Each kernel and each rdma-core that was named; guest has the last of each. */
	struct names kernels, rdma_cores;
	const char *known_path;
	struct known known;
	bool json, has_device;
	/* The arguments that are no options. */
	struct names inputs;
};

#define auto_options AUTO(options_free) struct options

enum option_group {
	WITH_WORK = BIT(0),
	WITH_GUEST = BIT(1),
	WITH_KNOWN = BIT(2),
	WITH_JSON = BIT(3),
	WITH_ALL = WITH_WORK | WITH_GUEST | WITH_KNOWN | WITH_JSON,
};

/* Keys of a command's own long options start here. */
#define FIRST_OWN_OPTION 512

struct usage {
	/* The command's own options, parser and help text. All but the text may be missing. */
	struct argp argp;
	unsigned int groups;
	size_t fewest_inputs, most_inputs;
};

/* @own is the state->input of the command's parser. A wrong call ends the program. */
struct options options_parse(const struct usage *usage, int argc, char **argv, void *own);
void options_free(struct options *options);
/* What a value of --kernel or --rdma-core is in struct guest_options. */
const char *options_path(const char *value);
