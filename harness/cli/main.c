/* Picks the command. */
#include <signal.h>

#include "base/streams.h"
#include "base/text.h"
#include "base/version.h"
#include "host/options/command.h"

DECLARE_TABLE(rxefuzz_commands, struct command);

static void print_help(FILE *out)
{
	fputs("Usage: rxefuzz COMMAND [OPTION...]\n"
	      "Fault-injection fuzzer for the Linux RDMA stack, on rxe in a throwaway VM.\n\n",
	      out);
	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_commands); i++)
		fprintf(out, "  %-10s %s\n", TABLE_AT(rxefuzz_commands, i)->name,
			TABLE_AT(rxefuzz_commands, i)->summary);
	fputs("\n'rxefuzz COMMAND --help' lists a command's options, with an example.\n"
	      "Exit codes: 0 clean or done, 1 a finding, 2 a wrong call or input, "
	      "125 could not test.\n",
	      out);
}

static int dispatch(int argc, char **argv)
{
	struct suggestion suggestion = { .typed = argv[0] };

	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_commands); i++) {
		const struct command *command = TABLE_AT(rxefuzz_commands, i);

		if (streq(argv[0], command->name)) {
			auto_free char *title = xasprintf("rxefuzz %s", command->name);

			argv[0] = title;
			return command->run(argc, argv);
		}
		suggestion_offer(&suggestion, command->name);
	}
	notice("'%s' is not a command%s; see 'rxefuzz --help'", argv[0],
	       suggestion_hint(&suggestion));
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int code = EXIT_CLEAN;

	streams_reserve();
	argp_err_exit_status = EXIT_USAGE;
	/* A guest that dies must show as a failed write, not end us. */
	signal(SIGPIPE, SIG_IGN);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (streq(argv[1], "--help") || streq(argv[1], "-h") || streq(argv[1], "help"))
		print_help(stdout);
	else if (streq(argv[1], "--version") || streq(argv[1], "-V"))
		printf("rxefuzz %s (scenario format %d, finding and JSON format %d)\n",
		       RXEFUZZ_VERSION, SCENARIO_FORMAT, JSON_FORMAT);
	else
		code = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout)) {
		notice("cannot write all of the standard output");
		return code ? code : EXIT_UNTESTED;
	}
	return code;
}
