#include "cli/check_verdict.h"

#include <inttypes.h>

#include "base/file.h"
#include "cli/result.h"
#include "host/campaign/figures.h"
#include "host/check/fixes.h"
#include "host/runner/oracles.h"
#include "triage/bugs/symptoms.h"
#include "triage/report/change.h"
#include "triage/store/catalog.h"

static size_t count_with(const json_t *list, const char *key, const char *value)
{
	const json_t *entry;
	size_t i, count = 0;

	json_array_foreach(list, i, entry)
		count += streq(json_text(entry, key), value);
	return count;
}

static json_t *changed_lines_of(const json_t *change)
{
	json_t *lines = json_array(), *file, *line;
	size_t i, k;

	json_array_foreach(json_object_get(change, "files"), i, file)
		json_array_foreach(json_object_get(file, "lines"), k, line)
			if (*json_text(line, "state"))
				json_array_append_new(lines,
						      json_pack("{s:s, s:i, s:s}", "file",
								json_text(file, "file"), "line",
								json_number(line, "line"), "state",
								json_text(line, "state")));
	return lines;
}

static void describe_unreached(const struct change *change, const json_t *lines,
			       const json_t *functions, struct text *out)
{
	size_t not_built = count_with(lines, "state", "not_built");
	bool has_lines =
		count_with(lines, "state", "reached") || count_with(lines, "state", "missed");

	for (size_t i = 0; i < change->file_count; i++)
		if (change->files[i].is_left_out)
			text_printf(text_another(out), "%s was not built", change->files[i].path);
	if (not_built && !out->length)
		text_printf(out, "%zu changed line%s not built", not_built,
			    not_built == 1 ? " was" : "s were");
	if (count_with(has_lines ? lines : functions, "state", "reached"))
		return;
	if (change->function_count)
		text_puts(text_another(out), "none of the changed code was reached");
	else if (has_lines || change->has_unseen_part)
		text_puts(
			text_another(out),
			"the change is to data, to a macro or to code without coverage, so nothing shows that it ran");
}

static bool has_same_bug(const struct findings *findings, const struct finding *finding)
{
	for (size_t i = 0; i < findings->count; i++)
		if (*finding->listed_as ? streq(findings->at[i].listed_as, finding->listed_as) :
					  streq(findings->at[i].id, finding->id))
			return true;
	return false;
}

/* A bug that another input still shows with the change is not fixed. */
static struct findings gather_findings(const struct catalog *catalog, struct text *untested)
{
	auto_entries patched = catalog_list(catalog, SHELF_FINDINGS, "", NULL);
	auto_entries base = catalog_list(catalog, SHELF_FIXED, "", NULL);
	struct findings all = { 0 };

	for (size_t i = 0; i < patched.findings.count; i++) {
		const struct finding *finding = &patched.findings.at[i];

		if (*finding_change(finding))
			finding_excuse_unless_introduced(findings_add_copy(&all, finding));
		else if (!finding->known)
			text_printf(text_another(untested),
				    "it is not known whether the base has %s (%s): %s", finding->id,
				    finding->title,
				    *json_text(finding->facts, "undecided") ?
					    json_text(finding->facts, "undecided") :
					    "it was not replayed");
	}
	for (size_t i = 0; i < base.findings.count; i++)
		if (!has_same_bug(&patched.findings, &base.findings.at[i]))
			finding_excuse_unless_introduced(
				findings_add_copy(&all, &base.findings.at[i]));
	return all;
}

static void print_findings(FILE *out, const struct findings *findings, const json_t *fixes)
{
	auto_findings bugs = findings_by_bug(findings), introduced = { 0 };
	const json_t *fix;
	size_t i;

	fputs(bugs.count || json_array_size(fixes) ? "\n" : "", out);
	for (i = 0; i < bugs.count; i++) {
		const struct finding *bug = &bugs.at[i];

		print_plain(out, "%-10s  %s  %s%s%s%s\n", finding_change(bug), bug->id, bug->title,
			    *bug->listed_as ? " (" : "", bug->listed_as,
			    *bug->listed_as ? ")" : "");
		if (streq(finding_change(bug), CHANGE_INTRODUCED))
			findings_add_copy(&introduced, bug);
	}
	json_array_foreach(fixes, i, fix)
		print_plain(out, "--fixes %s: %s, since %s\n", json_text(fix, "input"),
			    json_text(fix, "result"), json_text(fix, "reason"));
	result_print_findings(out, &introduced);
}

static void print_summary(FILE *out, const struct check_outcome *outcome, const json_t *json)
{
	const json_t *lines = json_object_get(json, "changed_lines");
	const json_t *findings = json_object_get(json, "findings");
	size_t reached = count_with(lines, "state", "reached");
	size_t with_code = json_array_size(lines) - count_with(lines, "state", "no_code");
	size_t unconfirmed = outcome->campaign ? store_count(outcome->dir, SHELF_UNCONFIRMED) : 0;

	print_plain(out, "\ncheck: %s", json_text(json, "verdict"));
	if (*json_text(json, "reason"))
		print_plain(out, ": %s", json_text(json, "reason"));
	else if (!outcome->campaign)
		fputs(": the change has no code", out);
	if (with_code)
		fprintf(out, "; %zu of %zu lines reached", reached, with_code);
	if (unconfirmed)
		fprintf(out, "; %zu unconfirmed", unconfirmed);
	if (outcome->campaign)
		print_plain(out, "; %zu introduced, %zu fixed, %zu unchanged in %s; seed %" PRIu64,
			    count_with(findings, "change", CHANGE_INTRODUCED),
			    count_with(findings, "change", CHANGE_FIXED),
			    count_with(findings, "change", CHANGE_UNCHANGED), outcome->dir,
			    outcome->campaign->settings.seed);
	fputs("\n", out);
}

static void save_change(const char *dir, const json_t *change)
{
	auto_free char *path = path_join(dir, CHANGE_FILE),
		       *text = json_dumps(change, JSON_COMPACT);
	struct error error;

	if (file_write(path, text, strlen(text), &error))
		notice("%s", error.text);
}

static void describe_untested(const struct check_outcome *outcome, struct text *out)
{
	const json_t *fix;
	size_t i;

	if (outcome->untested.length)
		text_puts(text_another(out), outcome->untested.data);
	if (outcome->was_cut_short)
		text_puts(text_another(out), "it was stopped before its time");
	json_array_foreach(outcome->fixes, i, fix)
		if (streq(json_text(fix, "result"), FIX_UNTESTED))
			text_printf(text_another(out), "%s: %s", json_text(fix, "input"),
				    json_text(fix, "reason"));
}

int check_conclude(const struct options *options, struct check_outcome *outcome,
		   const char *failure)
{
	const struct campaign *campaign = outcome->campaign;
	json_auto_t *change = change_json(&outcome->change, campaign);
	json_t *lines = changed_lines_of(change), *functions = json_object_get(change, "functions");
	FILE *out = result_stream(options->json);
	auto_findings findings = { 0 };
	auto_text untested = { 0 }, diff = { 0 };

	text_puts(&untested, failure);
	if (!*failure)
		describe_unreached(&outcome->change, lines, functions, &untested);
	describe_untested(outcome, &untested);
	if (outcome->dir) {
		findings = gather_findings(&(struct catalog){ outcome->dir, &options->known },
					   &untested);
		save_change(outcome->dir, change);
	}

	bool fix_fails = count_with(outcome->fixes, "result", FIX_FAILS);
	json_auto_t *json = result_json(&findings, fix_fails ? "" : text_str(&untested));

	if (fix_fails)
		json_object_set_new(json, "verdict", json_string("finding"));
	json_object_set_new(json, "changed_lines", lines);
	json_object_set(json, "changed_functions", functions);
	json_object_set(json, "fixes", outcome->fixes);
	change_describe(change, &diff);
	print_plain(out, "%s", text_str(&diff));
	print_findings(out, &findings, outcome->fixes);
	if (campaign) {
		result_add_oracles(json, campaign->oracles);
		result_print_oracles(campaign->oracles);
		json_object_set_new(json, "stats", figures_json(campaign));
	}
	print_summary(out, outcome, json);
	if (options->json)
		result_print_json(json);
	return fix_fails ? EXIT_FINDING : (int)result_exit_code(&findings, text_str(&untested));
}

void check_outcome_free(struct check_outcome *outcome)
{
	change_free(&outcome->change);
	json_decref(outcome->fixes);
	text_free(&outcome->untested);
}
