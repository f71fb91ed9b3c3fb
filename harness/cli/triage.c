/* rxefuzz triage */
#include "cli/result.h"
#include "cli/summary.h"
#include "host/campaign/prepare.h"
#include "host/campaign/triager.h"
#include "host/options/campaign_options.h"
#include "triage/store/backlog.h"

static const struct usage usage = {
	.argp = { .doc = "Confirms, minimizes and exports what a campaign left pending, without fuzzing. Give it the campaign's --kernel, --rdma-core and --known.\v"
			 "Example:\n  rxefuzz triage --known corpus/known" },
	.groups = WITH_ALL,
};

static void describe_rest(const struct options *options, struct error *rest)
{
	struct backlog backlog = { .catalog = { options->work, &options->known } };
	size_t waiting;
	auto_backlog_item item = backlog_next(&backlog, &waiting);

	if (item.finding)
		error_format(
			rest,
			"%zu left to triage, such as %s: it needs another kernel, rdma-core or option, another campaign has it, or it took too long",
			waiting, item.finding->id);
	names_free(&backlog.passed);
}

static int run(int argc, char **argv)
{
	auto_options options = options_parse(&usage, argc, argv, NULL);
	struct campaign_settings settings = { .vms = 1, .empty_corpus = true, .triage_only = true };
	struct campaign *campaign = NULL;
	struct error error, rest = { 0 };

	if (store_check_work(options.work, &error))
		return command_fail(EXIT_USAGE, &error);
	settings_adopt(&settings, &options);

	auto_close int fd = campaign_create(&settings, &campaign, &error);

	if (fd < 0)
		return result_no_guest(fd, &error, options.json);

	int err = campaign_prepare(campaign, &error);

	if (err)
		return result_not_started(err, &error, options.json, campaign->oracles);
	/* With the fuzzing over, triage never rests to leave it time. */
	campaign->stop = true;
	if (triager_run(campaign, NO_WORKERS, &error))
		return summarise_campaign(&options, campaign, error.text);
	describe_rest(&options, &rest);
	return summarise_campaign(&options, campaign, rest.text);
}

COMMAND("triage", run, "Finish what a campaign left pending");
