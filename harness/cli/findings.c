/* rxefuzz findings */
#include "cli/result.h"
#include "host/options/options.h"
#include "triage/judge/known.h"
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

static int list(const struct options *options)
{
	auto_findings findings = { 0 };
	struct error error;

	if (store_check_work(options->work, &error))
		return command_fail(EXIT_USAGE, &error);
	store_read_all(options->work, SHELF_FINDINGS, &findings);
	known_mark(&options->known, &findings);
	if (options->json)
		print_each_json(&findings);
	for (size_t i = 0; !options->json && i < findings.count; i++)
		print_plain(stdout, "%s  %-8s  %-7s  %s%s\n", findings.at[i].id,
			    findings.at[i].kind, findings.at[i].blame, findings.at[i].title,
			    findings.at[i].known ? " (known)" : "");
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
