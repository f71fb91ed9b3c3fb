#include "host/options/campaign_options.h"

enum {
	OPTION_SEED = FIRST_OWN_OPTION + 256,
	OPTION_EMPTY_CORPUS,
	OPTION_FOCUS,
	OPTION_WITHOUT,
	OPTION_NO_FAULTS,
	OPTION_RACES,
	OPTION_TIME,
	OPTION_ITERATIONS,
	OPTION_VMS,
	OPTION_CONFIRM_ONLY,
	OPTION_UNTIL_FINDING,
};

static const struct argp_option own_options[] = {
	{ "seed", OPTION_SEED, "N", 0, "Seed the random choices", 0 },
	{ "empty-corpus", OPTION_EMPTY_CORPUS, NULL, 0, "Leave out the seed scenarios", 0 },
	{ "focus", OPTION_FOCUS, "FAMILY,...", 0, "Keep to these families of 'rxefuzz ops'", 0 },
	{ "without", OPTION_WITHOUT, "OP,...", 0, "Never use these ops", 0 },
	{ "no-faults", OPTION_NO_FAULTS, NULL, 0, "Inject no faults", 0 },
	{ "races", OPTION_RACES, NULL, 0, "Force an order in most inputs", 0 },
	{ 0 },
};

static void check_list(const struct argp_state *state, const char *list, bool of_families)
{
	auto_free char *copy = xstrdup(list);

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		bool exists = false;

		for (size_t i = 0; i < op_count(); i++)
			exists |=
				streq(name, of_families ? op_at(i)->family->name : op_at(i)->name);
		if (!exists)
			argp_error(state,
				   "%s takes %s that 'rxefuzz ops' lists, separated by commas",
				   of_families ? "--focus" : "--without",
				   of_families ? "families" : "ops");
	}
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct campaign_settings *settings = state->input;

	switch (key) {
	case OPTION_SEED:
		settings->seed = command_number(state, "--seed", value, 0, UINT64_MAX);
		return 0;
	case OPTION_EMPTY_CORPUS:
		settings->empty_corpus = true;
		return 0;
	case OPTION_FOCUS:
		check_list(state, value, true);
		SET_TEXT(settings->focus, "%s", value);
		return 0;
	case OPTION_WITHOUT:
		check_list(state, value, false);
		SET_TEXT(settings->without, "%s", value);
		return 0;
	case OPTION_NO_FAULTS:
		settings->no_faults = true;
		return 0;
	case OPTION_RACES:
		settings->races = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp choice_options = { .options = own_options, .parser = parse_option };

static const struct argp_option limits[] = {
	{ "time", OPTION_TIME, "SPAN", 0, "Stop this long after the first iteration: 90s, 2m, 1h",
	  0 },
	{ "iterations", OPTION_ITERATIONS, "N", 0, "Stop after N iterations", 0 },
	{ "until-finding", OPTION_UNTIL_FINDING, NULL, 0, "Stop at the first new finding", 0 },
	{ "vms", OPTION_VMS, "N", 0,
	  "Fuzz N guests at once (default: what the cores and the memory allow)", 0 },
	{ "confirm-only", OPTION_CONFIRM_ONLY, NULL, 0,
	  "Leave minimizing and exporting to 'rxefuzz triage'", 0 },
	{ 0 },
};

static error_t parse_limit(int key, char *value, struct argp_state *state)
{
	struct campaign_settings *settings = state->input;

	switch (key) {
	case OPTION_TIME:
		if (duration_parse(value, &settings->time) || settings->time <= 0)
			argp_error(state, "--time takes a span such as 90s, 2m or 1h30m");
		return 0;
	case OPTION_ITERATIONS:
		settings->iterations = command_number(state, "--iterations", value, 1, INT64_MAX);
		return 0;
	case OPTION_VMS:
		settings->vms =
			(unsigned int)command_number(state, "--vms", value, 1, MOST_WORKERS);
		return 0;
	case OPTION_CONFIRM_ONLY:
		settings->confirm_only = true;
		return 0;
	case OPTION_UNTIL_FINDING:
		settings->until_finding = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp limit_options = { .options = limits, .parser = parse_limit };

void settings_adopt(struct campaign_settings *settings, const struct options *options)
{
	SET_TEXT(settings->work, "%s", options->work);
	SET_TEXT(settings->kernel, "%s", options->guest.kernel ?: "");
	SET_TEXT(settings->rdma_core, "%s", options->guest.rdma_core ?: "");
	SET_TEXT(settings->known, "%s", options->known_path ?: "");
	settings->guest = options->guest;
	settings->guest.kernel = settings->guest.rdma_core = NULL;
	if (!*settings->metrics)
		SET_TEXT(settings->metrics, "%s/metrics.prom", options->work);
}
