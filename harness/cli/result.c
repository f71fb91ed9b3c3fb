#include "cli/result.h"

#include <errno.h>

#include "base/version.h"
#include "triage/bugs/symptoms.h"

json_t *result_oracles_json(const struct oracle_statuses *oracles)
{
	json_t *on = json_array(), *off = json_array();

	for (enum oracle_id i = 0; i < MOST_ORACLES; i++) {
		if (oracles->of[i].state == ORACLE_ON)
			json_array_append_new(on, json_string(oracle_name(i)));
		else
			json_array_append_new(off, json_pack("{s:s, s:o}", "name", oracle_name(i),
							     "reason",
							     json_plain(oracles->of[i].reason)));
	}
	return json_pack("{s:o, s:o}", "on", on, "off", off);
}

void result_add_oracles(json_t *json, struct oracle_statuses oracles)
{
	json_object_set_new(json, "oracles", result_oracles_json(&oracles));
}

void result_print_oracles(struct oracle_statuses oracles)
{
	auto_text on = { 0 }, off = { 0 };

	for (enum oracle_id i = 0; i < MOST_ORACLES; i++)
		text_printf(oracles.of[i].state == ORACLE_ON ? &on : &off, " %s", oracle_name(i));
	notice("oracles on:%s; off:%s", on.data ?: " none", off.data ?: " none");
}

json_t *result_json(const struct findings *findings, const char *untested)
{
	const struct oracle_statuses none = oracles_without_guest();
	auto_findings bugs = findings_by_bug(findings);
	bool is_untested = *untested && !findings_count_new(findings);
	const char *verdict = is_untested		   ? "untested" :
			      findings_count_new(findings) ? "finding" :
							     "clean";

	return json_pack("{s:i, s:s, s:o*, s:o, s:o}", "format", JSON_FORMAT, "verdict", verdict,
			 "reason", is_untested ? json_plain(untested) : NULL, "findings",
			 findings_json(&bugs), "oracles", result_oracles_json(&none));
}

void result_print_json(const json_t *json)
{
	json_dumpf(json, stdout, JSON_REAL_PRECISION(6));
	putchar('\n');
	fflush(stdout);
}

FILE *result_stream(bool json)
{
	return json ? stderr : stdout;
}

void result_print_findings(FILE *out, const struct findings *findings)
{
	auto_findings bugs = findings_by_bug(findings);

	for (size_t i = 0; i < bugs.count; i++) {
		auto_text text = { 0 };

		finding_describe(&bugs.at[i], &text);
		print_plain(out, "\n%s", text.data);
	}
}

void result_add_fixed(json_t *json, const struct known *known)
{
	json_object_set_new(json, "fixed", presence_list(known, PRESENCE_FIXED));
}

void result_print_fixed(FILE *out, const struct known *known)
{
	json_auto_t *paths = presence_list(known, PRESENCE_FIXED);
	const json_t *path;
	size_t i;

	json_array_foreach(paths, i, path)
		print_plain(out, "fixed: %s does not give its finding on this stack\n",
			    json_string_value(path));
}

void result_count_bugs(const struct findings *findings, struct text *out)
{
	auto_findings bugs = findings_by_bug(findings);

	text_printf(out, "%zu new, %zu known", findings_count_new(&bugs),
		    bugs.count - findings_count_new(&bugs));
}

enum exit_code result_exit_code(const struct findings *findings, const char *untested)
{
	if (findings_count_new(findings))
		return EXIT_FINDING;
	return *untested ? EXIT_UNTESTED : EXIT_CLEAN;
}

int result_no_guest(int err, const struct error *error, bool json)
{
	return result_not_started(err, error, json, oracles_without_guest());
}

int result_not_started(int err, const struct error *error, bool json,
		       struct oracle_statuses oracles)
{
	if (err == -EINVAL)
		return command_fail(EXIT_USAGE, error);
	if (json) {
		json_auto_t *result = result_json(&(struct findings){ 0 }, error->text);

		result_add_oracles(result, oracles);
		result_print_json(result);
	}
	return command_fail(EXIT_UNTESTED, error);
}
