#include "host/engines/join.h"

#include <signal.h>

#include "base/streams.h"
#include "host/campaign/prepare.h"
#include "host/options/campaign_options.h"

bool engine_is_supervised(void)
{
	return getenv(CAMPAIGN_VARIABLE);
}

static struct campaign *campaign_by_hand(struct names *words)
{
	struct usage usage = { .argp = choice_options,
			       .groups = WITH_WORK | WITH_GUEST | WITH_KNOWN };
	struct campaign_settings settings = {
		.vms = 1, .seed = arc4random(), .by_hand = true, .confirm_only = true
	};
	struct campaign *campaign = NULL;
	struct error error;

	usage.argp.doc =
		"The target for running an engine by hand. Write each option as one word: --work=DIR.";
	argp_err_exit_status = EXIT_USAGE;
	*APPEND(words->at, words->count) = NULL;

	auto_options options = options_parse(&usage, (int)words->count - 1, words->at, &settings);

	settings_adopt(&settings, &options);

	auto_close int fd = campaign_create(&settings, &campaign, &error);

	if (fd < 0)
		exit(command_fail(EXIT_UNTESTED, &error));
	return campaign;
}

struct campaign *engine_campaign(int argc, char **argv, struct names *rest)
{
	auto_names options = { 0 };

	streams_reserve();
	/* A guest that dies must show as a failed write, not end us. */
	signal(SIGPIPE, SIG_IGN);
	names_add(&options, argv[0]);
	for (int i = 0; i < argc; i++)
		names_add(i && starts_with(argv[i], "--") ? &options : rest, argv[i]);
	if (!engine_is_supervised())
		return campaign_by_hand(&options);

	struct campaign *campaign =
		campaign_map((int)strtol(getenv(CAMPAIGN_VARIABLE) ?: "", NULL, 10));

	if (campaign)
		return campaign;
	notice(CAMPAIGN_VARIABLE " is for 'rxefuzz fuzz' to set");
	exit(EXIT_USAGE);
}

struct worker *engine_worker(struct campaign *campaign)
{
	const char *number = strchr(getenv(CAMPAIGN_VARIABLE) ?: "", ' ');
	struct error error;

	if (campaign->settings.by_hand && campaign_prepare(campaign, &error))
		exit(command_fail(EXIT_UNTESTED, &error));
	return worker_open(campaign, number ? (unsigned int)strtoul(number, NULL, 10) : 0);
}
