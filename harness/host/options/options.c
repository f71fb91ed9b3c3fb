#include "host/options/options.h"

#include "host/kernel/package.h"

enum {
	OPTION_WORK = 256,
	OPTION_KERNEL,
	OPTION_RDMA_CORE,
	OPTION_ACCEL,
	OPTION_DEVICE,
	OPTION_GUARD_HEAP,
	OPTION_WITHOUT_ORACLE,
	OPTION_NATIVE,
	OPTION_ALLOW_LINK_CHANGES,
	OPTION_KNOWN,
	OPTION_JSON,
};

static const struct {
	enum option_group group;
	struct argp_option option;
} shared[] = {
	{ WITH_WORK,
	  { "work", OPTION_WORK, "DIR", 0, "The corpus and the findings (default: rxefuzz-work)",
	    0 } },
	{ WITH_GUEST,
	  { "kernel", OPTION_KERNEL, "PATH", 0,
	    "A folder from 'kernel build', a built tree, a folder of kernel packages, or a package; repeat it for a split kernel's packages (default: the distribution's kernel)",
	    0 } },
	{ WITH_GUEST,
	  { "rdma-core", OPTION_RDMA_CORE, "PREFIX", 0,
	    "An installed or built rdma-core (default: the host's)", 0 } },
	{ WITH_GUEST,
	  { "accel", OPTION_ACCEL, "auto|tcg|kvm", 0,
	    "Also read from RXEFUZZ_ACCEL (default: auto)", 0 } },
	{ WITH_GUEST,
	  { "device", OPTION_DEVICE, "rxe|siw", 0, "The guest's RDMA driver (default: rxe)", 0 } },
	{ WITH_GUEST,
	  { "guard-heap", OPTION_GUARD_HEAP, NULL, 0,
	    "Put rdma-core's allocations between guard pages, so that memory errors crash", 0 } },
	{ WITH_GUEST,
	  { "without-oracle", OPTION_WITHOUT_ORACLE, "NAME", 0,
	    "Go on without this oracle, even if it is broken; may be repeated. 'rxefuzz doctor' lists them",
	    0 } },
	{ WITH_GUEST,
	  { "native", OPTION_NATIVE, NULL, 0,
	    "No guest: use this machine's devices, as root. Only on a machine that may crash",
	    0 } },
	{ WITH_GUEST,
	  { "allow-link-changes", OPTION_ALLOW_LINK_CHANGES, NULL, 0,
	    "With --native, allow the ops that remove links, addresses and the driver", 0 } },
	{ WITH_KNOWN,
	  { "known", OPTION_KNOWN, "FILE", 0,
	    "Accepted findings, one a line: a scenario, a bug's key, an id or a title, then an optional '# reason'. A folder stands for its list.txt",
	    0 } },
	{ WITH_JSON,
	  { "json", OPTION_JSON, NULL, 0, "Results as JSON Lines on standard output", 0 } },
};

struct parsing {
	const struct usage *usage;
	struct options options;
	const char *accel;
	void *own;
};

const char *options_path(const char *value)
{
	return streq(value, DEFAULT_PATH) && !file_exists(value) ? NULL : value;
}

static void finish(struct parsing *parsing, const struct argp_state *state)
{
	struct options *options = &parsing->options;
	struct error error;

	if (options->inputs.count < parsing->usage->fewest_inputs)
		argp_error(state, "an argument is missing: %s", parsing->usage->argp.args_doc);
	if (options->inputs.count > parsing->usage->most_inputs)
		argp_error(state, "there are too many arguments");
	if (!*options->work)
		argp_error(state, "--work needs a folder");
	if ((parsing->usage->groups & WITH_GUEST) && parsing->accel && *parsing->accel &&
	    accel_parse(parsing->accel, &options->guest.accel))
		argp_error(state, "--accel and RXEFUZZ_ACCEL take auto, tcg or kvm");
	if (options->guest.native && options->kernels.count)
		argp_error(state, "--native uses the running kernel, and takes no --kernel");
	if ((parsing->usage->groups & WITH_KNOWN) &&
	    known_load(options->known_path, &options->known, &error))
		exit(command_fail(EXIT_USAGE, &error));
}

static enum oracle_id parse_oracle(const struct argp_state *state, const char *name)
{
	auto_text names = { 0 };

	for (enum oracle_id i = 0; i < MOST_ORACLES; i++)
		text_printf(&names, "%s%s", i ? ", " : "", oracle_name(i));
	if (oracle_by_name(name) == MOST_ORACLES)
		argp_error(state, "--without-oracle takes one of: %s", names.data);
	return oracle_by_name(name);
}

static error_t parse_shared(int key, char *value, struct argp_state *state)
{
	struct parsing *parsing = state->input;
	struct options *options = &parsing->options;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = parsing->own;
		return 0;
	case OPTION_WORK:
		options->work = value;
		return 0;
	case OPTION_KERNEL:
		options->guest.kernel = options_path(package_join(&options->kernels, value));
		return 0;
	case OPTION_RDMA_CORE:
		names_add(&options->rdma_cores, value);
		options->guest.rdma_core = options_path(value);
		return 0;
	case OPTION_ACCEL:
		parsing->accel = value;
		return 0;
	case OPTION_DEVICE:
		options->guest.siw = streq(value, "siw");
		options->has_device = true;
		if (!options->guest.siw && !streq(value, "rxe"))
			argp_error(state, "--device takes rxe or siw");
		return 0;
	case OPTION_GUARD_HEAP:
		options->guest.guard_heap = true;
		return 0;
	case OPTION_WITHOUT_ORACLE:
		options->guest.without_oracles |= BIT(parse_oracle(state, value));
		return 0;
	case OPTION_NATIVE:
		options->guest.native = true;
		return 0;
	case OPTION_ALLOW_LINK_CHANGES:
		options->guest.allow_link_changes = true;
		return 0;
	case OPTION_KNOWN:
		options->known_path = value;
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case ARGP_KEY_ARG:
		names_add(&options->inputs, value);
		return 0;
	case ARGP_KEY_END:
		finish(parsing, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

struct options options_parse(const struct usage *usage, int argc, char **argv, void *own)
{
	struct argp_option offered[ARRAY_SIZE(shared) + 1] = { 0 };
	const struct argp_child children[] = { { .argp = &usage->argp }, { 0 } };
	const struct argp argp = { .options = offered,
				   .parser = parse_shared,
				   .children = children };
	struct parsing parsing = {
		.usage = usage,
		.options = { .work = "rxefuzz-work" },
		.accel = getenv("RXEFUZZ_ACCEL"),
		.own = own,
	};

	for (size_t i = 0, count = 0; i < ARRAY_SIZE(shared); i++)
		if (usage->groups & shared[i].group)
			offered[count++] = shared[i].option;
	argp_parse(&argp, argc, argv, 0, NULL, &parsing);
	return parsing.options;
}

void options_free(struct options *options)
{
	names_free(&options->kernels);
	names_free(&options->rdma_cores);
	known_free(&options->known);
	names_free(&options->inputs);
}
