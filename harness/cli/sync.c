/* rxefuzz sync */
#include "base/version.h"
#include "cli/result.h"
#include "host/campaign/remote.h"
#include "host/options/options.h"

static const struct usage usage = {
	.argp = { .args_doc = "REMOTE",
		  .doc = "Merges the corpus and the findings, both ways, with a shared folder or an rclone remote, as 'fuzz --sync' does.\v"
			 "Example:\n  rxefuzz sync --work merged cluster:rxefuzz" },
	.groups = WITH_WORK | WITH_JSON,
	.fewest_inputs = 1,
	.most_inputs = 1,
};

static json_t *merged_json(const struct merged *merged)
{
	return json_pack("{s:I, s:I}", "inputs", (json_int_t)merged->inputs, "findings",
			 (json_int_t)merged->findings);
}

static int run(int argc, char **argv)
{
	auto_options options = options_parse(&usage, argc, argv, NULL);
	const char *remote = options.inputs.at[0];
	struct exchange exchange = { 0 };
	auto_names noted = { 0 };
	struct error error = { "the remote is empty; name a folder or an rclone remote" };

	if (!*remote)
		return command_fail(EXIT_USAGE, &error);
	if (remote_check(remote, &error))
		return command_fail(EXIT_UNTESTED, &error);
	if (!file_exists(options.work) && remote_is_missing(remote)) {
		error_format(
			&error,
			"nothing to merge: the remote %s does not exist, and nor does the work folder %s; check the remote's name and --work",
			remote, options.work);
		return command_fail(EXIT_USAGE, &error);
	}
	if (remote_merge(options.work, remote, &noted, &exchange, &error))
		return command_fail(EXIT_UNTESTED, &error);
	if (exchange.received.unsealed)
		notice("some findings on the remote are incomplete; the next merge of a shard that has them mends that");
	fprintf(result_stream(options.json),
		"received %zu inputs and %zu findings; sent %zu inputs and %zu findings\n",
		exchange.received.inputs, exchange.received.findings, exchange.sent.inputs,
		exchange.sent.findings);
	if (options.json) {
		json_auto_t *json = json_pack("{s:i, s:o, s:o}", "format", JSON_FORMAT, "received",
					      merged_json(&exchange.received), "sent",
					      merged_json(&exchange.sent));

		result_print_json(json);
	}
	return EXIT_CLEAN;
}

COMMAND("sync", run, "Merge the work folder with a shared folder or a remote");
