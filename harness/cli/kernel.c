/* rxefuzz kernel build, rxefuzz kernel source */
#include <errno.h>

#include "base/deadline.h"
#include "host/kernel/kbuild.h"
#include "host/options/build_options.h"
#include "host/options/command.h"

#define DESCRIPTION_LIMIT (1U << 20)

enum {
	OPTION_JSON = 256,
};

static const struct argp_option options[] = {
	{ "output", 'o', "DIR", 0, "The folder to write, for --kernel", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Describe the kernel on standard output", 0 },
	{ 0 },
};

struct arguments {
	struct kbuild_request request;
	bool source_only;
	bool json;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct kbuild_request *request = &arguments->request;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = request;
		return 0;
	case OPTION_JSON:
		arguments->json = true;
		return 0;
	case 'o':
		request->output = value;
		return 0;
	case ARGP_KEY_ARG:
		arguments->source_only = streq(value, "source");
		if (state->arg_num || !(arguments->source_only || streq(value, "build")))
			argp_error(state,
				   "the actions are 'build' and 'source', with only options");
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name an action: 'build' or 'source'");
		return 0;
	case ARGP_KEY_END:
		if (arguments->source_only &&
		    (request->output || request->patches.count || request->configs.count))
			argp_error(state, "'source' writes no folder and takes no patch or config");
		if (!arguments->source_only && (!request->output || !*request->output))
			argp_error(state, "name the folder to write with -o DIR");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &build_options }, { 0 } },
	.args_doc = "build -o DIR\nsource",
	.doc = "Builds a small guest kernel with RDMA coverage and allocation faults. "
	       "The first build takes minutes; later ones compile only what changed. "
	       "CC and LLVM in the environment choose the compiler. "
	       "'source' only prints the folder of the unpacked source, to write patches against.\v"
	       "Example:\n"
	       "  rxefuzz kernel build --source ~/linux --patch fix.patch -o fixed\n"
	       "  rxefuzz repro --kernel fixed leak.rxe",
};

static int print_description(const char *dir, struct error *error)
{
	auto_free char *path = xasprintf("%s/" KBUILD_DESCRIPTION, dir);
	auto_text text = { 0 };
	int err = file_read(path, DESCRIPTION_LIMIT, &text, error);

	fputs(text_str(&text), stdout);
	return err;
}

static int print_source(const struct kbuild_request *request, struct error *error)
{
	auto_free char *dir = NULL;
	int err = kbuild_source(request, &dir, error);

	if (!err)
		puts(dir);
	return err;
}

static int build(const struct arguments *arguments, struct error *error)
{
	const char *output = arguments->request.output;
	micros start = clock_now();
	int err = kbuild_run(&arguments->request, error);

	if (err)
		return err;
	notice("built in %.0f s; use it with --kernel %s", seconds_since(start), output);
	return arguments->json ? print_description(output, error) : 0;
}

static int run_kernel(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct error error;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);

	int err = arguments.source_only ? print_source(&arguments.request, &error) :
					  build(&arguments, &error);

	names_free(&arguments.request.patches);
	names_free(&arguments.request.configs);
	if (err)
		return command_fail(err == -EINVAL ? EXIT_USAGE : EXIT_UNTESTED, &error);
	return EXIT_CLEAN;
}

COMMAND("kernel", run_kernel, "Build a guest kernel with coverage and allocation faults");
