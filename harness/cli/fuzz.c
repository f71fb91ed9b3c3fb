/* rxefuzz fuzz */
#include <signal.h>
#include <unistd.h>

#include "cli/result.h"
#include "cli/summary.h"
#include "host/campaign/prepare.h"
#include "host/campaign/supervisor.h"
#include "host/campaign/triager.h"
#include "host/options/campaign_options.h"

enum {
	OPTION_ENGINE = FIRST_OWN_OPTION,
	OPTION_SHARD,
	OPTION_SYNC,
	OPTION_SYNC_EVERY,
	OPTION_METRICS,
	OPTION_UNGUIDED,
};

static const struct argp_option own_options[] = {
	{ "engine", OPTION_ENGINE, "libfuzzer|afl", 0, "What chooses the inputs to mutate", 0 },
	{ "unguided", OPTION_UNGUIDED, NULL, 0, "Learn nothing from the guest, as a baseline", 0 },
	{ "shard", OPTION_SHARD, "I/N", 0, "Be one of N campaigns that make different choices", 0 },
	{ "sync", OPTION_SYNC, "REMOTE", 0,
	  "Merge the corpus and the findings with a shared folder or an rclone remote", 0 },
	{ "sync-every", OPTION_SYNC_EVERY, "SPAN", 0, "The time between merges (default: 1m)", 0 },
	{ "metrics", OPTION_METRICS, "FILE", 0,
	  "Where the figures go for Prometheus (default: metrics.prom in the work folder)", 0 },
	{ 0 },
};

static void parse_shard(const struct argp_state *state, char *value,
			struct campaign_settings *settings)
{
	char *slash = strchr(value, '/');

	if (!slash) {
		argp_error(state, "--shard takes I/N, such as 1/4");
		return;
	}
	*slash = '\0';
	settings->shards =
		(unsigned int)command_number(state, "--shard's N", slash + 1, 1, 1000000);
	settings->shard =
		(unsigned int)command_number(state, "--shard's I", value, 0, settings->shards);
	*slash = '/';
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct campaign_settings *settings = state->input;

	switch (key) {
	case OPTION_ENGINE:
		settings->engine = streq(value, "afl") ? ENGINE_AFL : ENGINE_LIBFUZZER;
		if (settings->engine != ENGINE_AFL && !streq(value, "libfuzzer"))
			argp_error(state, "--engine takes libfuzzer or afl");
		return 0;
	case OPTION_SHARD:
		parse_shard(state, value, settings);
		return 0;
	case OPTION_SYNC:
		if (!*value)
			argp_error(state, "--sync needs a folder or an rclone remote");
		SET_TEXT(settings->remote, "%s", value);
		return 0;
	case OPTION_SYNC_EVERY:
		if (duration_parse(value, &settings->sync_every) || settings->sync_every <= 0)
			argp_error(state, "--sync-every takes a span such as 30s or 5m");
		return 0;
	case OPTION_METRICS:
		SET_TEXT(settings->metrics, "%s", value);
		return 0;
	case OPTION_UNGUIDED:
		settings->unguided = true;
		return 0;
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = settings;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct usage usage = {
	.argp = { .options = own_options,
		  .parser = parse_option,
		  .children = (const struct argp_child[]){ { .argp = &choice_options },
							   { .argp = &limit_options },
							   { 0 } },
		  .doc = "Fuzzes until the time is up or it is stopped. Resumes an existing work folder.\v"
			 "Example:\n  rxefuzz fuzz --time 2m --known accepted.txt" },
	.groups = WITH_ALL,
};

static void stop_before_start(int signal_number MAYBE_UNUSED)
{
	static const char message[] = "rxefuzz: summary: stopped before the first iteration\n";

	_exit(write(STDERR_FILENO, message, sizeof(message) - 1) < 0 ? EXIT_USAGE : EXIT_UNTESTED);
}

static int run(int argc, char **argv)
{
	struct campaign_settings settings = { .sync_every = SECONDS(60), .seed = arc4random() };
	auto_options options = options_parse(&usage, argc, argv, &settings);
	struct campaign *campaign = NULL;
	struct error error;

	settings_adopt(&settings, &options);
	signal(SIGINT, stop_before_start);

	auto_close int fd = campaign_create(&settings, &campaign, &error);

	if (fd < 0)
		return result_no_guest(fd, &error, options.json);

	int err = campaign_prepare(campaign, &error);

	if (err)
		return result_not_started(err, &error, options.json, campaign->oracles);
	return summarise_campaign(&options, campaign,
				  supervisor_run(campaign, fd, triager_run, &error) ? error.text :
										      "");
}

COMMAND("fuzz", run, "Fuzz until the time is up");
