/* rxefuzz report */
#include "triage/report/report.h"

#include <errno.h>

#include "base/version.h"
#include "cli/result.h"
#include "host/options/options.h"

enum {
	OPTION_FORMAT = FIRST_OWN_OPTION
};

static const struct format {
	const char *name;
	void (*write)(const struct report_data *loaded, struct text *out);
} formats[] = {
	{ "html", report_html },
	{ "sarif", report_sarif },
	{ "junit", report_junit },
	{ "mail", report_mail },
};

struct job {
	const struct format *format;
	const char *output;
};

static const struct argp_option own_options[] = {
	{ "format", OPTION_FORMAT, "html|sarif|junit|mail", 0, "What to write (default: html)", 0 },
	{ "output", 'o', "PATH", 0, "The file to write; - is standard output", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct job *job = state->input;

	switch (key) {
	case OPTION_FORMAT:
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
			job->format = &formats[i];
			if (streq(value, formats[i].name))
				return 0;
		}
		argp_error(state, "--format takes html, sarif, junit or mail");
		return 0;
	case 'o':
		job->output = value;
		return 0;
	case ARGP_KEY_END:
		if (!job->output || !*job->output)
			argp_error(state, "name the file to write with -o");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct usage usage = {
	.argp = { .options = own_options,
		  .parser = parse_option,
		  .args_doc = "[ID...]",
		  .doc = "Writes a report of the work folder, or of the findings with those ids. It sends nothing anywhere.\v"
			 "Examples:\n  rxefuzz report -o report.html\n"
			 "  rxefuzz report --format mail -o bug.mbox 9f2c41d0" },
	.groups = WITH_WORK | WITH_KNOWN | WITH_JSON,
	.most_inputs = SIZE_MAX,
};

static int gather(const struct options *options, struct report_data *loaded, struct error *error)
{
	int err = 0;

	if (!options->inputs.count) {
		err = store_check_work(options->work, error);
		if (!err)
			report_data_load(loaded, options->work, &options->known);
	}
	for (size_t i = 0; !err && i < options->inputs.count; i++) {
		auto_free char *dir = store_locate(options->work, options->inputs.at[i], error);

		err = dir ? report_data_add(loaded, dir, &options->known, error) : -ENOENT;
	}
	return err;
}

static int run(int argc, char **argv)
{
	struct job job = { .format = formats };
	auto_options options = options_parse(&usage, argc, argv, &job);
	auto_report_data loaded = { .work = options.work };
	auto_text text = { 0 };
	struct error error;

	if (gather(&options, &loaded, &error))
		return command_fail(EXIT_USAGE, &error);
	job.format->write(&loaded, &text);
	if (streq(job.output, "-")) {
		fputs(text_str(&text), stdout);
		return EXIT_CLEAN;
	}
	if (file_write(job.output, text_str(&text), text.length, &error))
		return command_fail(EXIT_USAGE, &error);
	print_plain(result_stream(options.json), "%s: %zu new and %zu known findings\n", job.output,
		    loaded.count - loaded.known_count, loaded.known_count);
	if (options.json) {
		json_auto_t *json =
			json_pack("{s:i, s:o, s:{s:I, s:I, s:I}}", "format", JSON_FORMAT, "output",
				  json_plain(job.output), "stats", "findings",
				  (json_int_t)loaded.count, "known", (json_int_t)loaded.known_count,
				  "damaged", (json_int_t)loaded.damaged.count);

		result_print_json(json);
	}
	return EXIT_CLEAN;
}

COMMAND("report", run, "Write the findings as a page, SARIF, JUnit or mail");
