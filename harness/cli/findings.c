/* rxefuzz findings */
#include "cli/result.h"
#include "host/options/options.h"
#include "triage/report/data.h"

static const struct usage usage = {
	.argp.args_doc = "[ID]",
	.argp.doc =
		"Lists the findings of a work folder, or shows one. The start of an id will do.\v"
		"Example:\n  rxefuzz findings 9f2c41d0",
	.groups = WITH_WORK | WITH_KNOWN | WITH_JSON,
	.most_inputs = 1,
};

static void print_each_json(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		json_auto_t *json = finding_json(&findings->at[i]);

		result_print_json(json);
	}
}

static int show(const struct options *options, const char *id)
{
	struct error error;
	auto_free char *dir = store_locate(options->work, id, &error);
	auto_report_data loaded = { 0 };
	auto_text text = { 0 };

	if (!dir || report_data_add(&loaded, dir, &options->known, &error))
		return command_fail(EXIT_USAGE, &error);

	struct finding *finding = &loaded.cases->finding;

	if (options->json) {
		print_each_json(&(struct findings){ finding, 1 });
		return EXIT_CLEAN;
	}
	text_printf(&text, "%s  %s\n", finding->id, finding->title);
	if (finding->known)
		text_printf(&text, "known%s%s\n", *finding->known_reason ? ": " : "",
			    finding->known_reason);
	case_describe(loaded.cases, &text);
	text_printf(&text, "\nFolder: %s\nC reproducer: ", dir);
	case_reproducer_state(loaded.cases, &text);
	print_plain(stdout, "%s\n", text.data);
	return EXIT_CLEAN;
}

static void print_line(const struct finding *finding)
{
	const json_t *symptom;
	size_t i;

	print_plain(stdout, "%s  %-8s  %-7s  %s%s\n", finding->id, finding->kind, finding->blame,
		    finding->title, finding->known ? " (known)" : "");
	json_array_foreach(json_object_get(finding->facts, "symptoms"), i, symptom)
		if (!streq(json_text(symptom, "id"), finding->id))
			print_plain(stdout, "%s  %-17s  %s\n", json_text(symptom, "id"),
				    "  the same bug", json_text(symptom, "title"));
}

static int list(const struct options *options)
{
	auto_names unread = { 0 };
	struct error error;

	if (store_check_work(options->work, &error))
		return command_fail(EXIT_USAGE, &error);

	auto_findings findings =
		catalog_bugs(&(struct catalog){ options->work, &options->known }, &unread);

	for (size_t i = 0; i < unread.count; i++)
		notice("passing over a finding: %s", unread.at[i]);
	if (options->json)
		print_each_json(&findings);
	for (size_t i = 0; !options->json && i < findings.count; i++)
		print_line(&findings.at[i]);
	fprintf(result_stream(options->json), "%zu confirmed, %zu unconfirmed\n", findings.count,
		store_count(options->work, SHELF_UNCONFIRMED));
	return EXIT_CLEAN;
}

static int run(int argc, char **argv)
{
	auto_options options = options_parse(&usage, argc, argv, NULL);

	return options.inputs.count ? show(&options, options.inputs.at[0]) : list(&options);
}

COMMAND("findings", run, "List the findings, or show one");
