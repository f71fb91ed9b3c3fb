/* rxefuzz prune */
#include "host/campaign/prune.h"

#include "base/version.h"
#include "cli/result.h"
#include "host/options/campaign_options.h"
#include "triage/store/corpus.h"
#include "triage/store/store.h"

static const struct usage usage = {
	.argp = { .doc = "Minimizes the corpus: runs each input, smallest first, and moves those that reach nothing new to pruned/ in the work folder.\v"
			 "Example:\n  rxefuzz prune --work rxefuzz-work" },
	.groups = WITH_WORK | WITH_GUEST | WITH_JSON,
};

static int run(int argc, char **argv)
{
	auto_options options = options_parse(&usage, argc, argv, NULL);
	struct campaign_settings settings = { 0 };
	struct campaign *campaign = NULL;
	struct pruning result = { 0 };
	struct error error;

	if (store_check_work(options.work, &error))
		return command_fail(EXIT_USAGE, &error);
	settings_adopt(&settings, &options);

	auto_close int fd = campaign_create(&settings, &campaign, &error);
	int err = fd < 0 ? fd : prune_corpus(campaign, &result, &error);

	if (err)
		return result_no_guest(err, &error, options.json);
	print_plain(result_stream(options.json),
		    "kept %zu inputs, %zu of them unjudged; moved %zu to %s/" PRUNED_DIR "\n",
		    result.kept, result.unjudged, result.set_aside, options.work);
	if (options.json) {
		json_auto_t *json = json_pack(
			"{s:i, s:{s:I, s:I, s:I, s:I}}", "format", JSON_FORMAT, "stats", "corpus",
			(json_int_t)result.kept, "unjudged", (json_int_t)result.unjudged, "pruned",
			(json_int_t)result.set_aside, "features",
			(json_int_t)campaign->stats.features);

		result_add_oracles(json, campaign->oracles);
		result_print_json(json);
	}
	return EXIT_CLEAN;
}

COMMAND("prune", run, "Set aside the inputs that add no coverage");
