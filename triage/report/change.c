#include "triage/report/change.h"

#include "triage/judge/finding.h"
#include "triage/report/markup.h"

#define MOST_FUNCTIONS_LISTED 40

static const char *label_of(const json_t *line)
{
	const char *state = json_text(line, "state");

	return streq(state, "not_built") ? "not built" : streq(state, "no_code") ? "" : state;
}

static char *number_of(const json_t *line)
{
	return json_number(line, "line") ? xasprintf("%d", json_number(line, "line")) : xstrdup("");
}

static const char *mark_of(const json_t *line)
{
	return streq(json_text(line, "mark"), "@") ? "" : json_text(line, "mark");
}

void change_describe(const json_t *change, struct text *out)
{
	const json_t *functions = json_object_get(change, "functions"), *file, *entry;
	size_t i, k;

	json_array_foreach(json_object_get(change, "files"), i, file) {
		text_printf(out, "\n%s\n", json_text(file, "file"));
		json_array_foreach(json_object_get(file, "lines"), k, entry) {
			auto_free char *number = number_of(entry);

			text_printf(out, "%-9s%6s %s%s\n", label_of(entry), number, mark_of(entry),
				    json_text(entry, "text"));
		}
	}
	json_array_foreach(functions, i, entry)
		if (i < MOST_FUNCTIONS_LISTED)
			text_printf(out, "%s%-10s  %s()\n", i ? "" : "\n", label_of(entry),
				    json_text(entry, "name"));
	if (json_array_size(functions) > MOST_FUNCTIONS_LISTED)
		text_printf(out, "and %zu more functions, which --json lists\n",
			    json_array_size(functions) - MOST_FUNCTIONS_LISTED);
}

void change_add_section(const json_t *change, struct text *out)
{
	const json_t *file, *entry;
	size_t i, k;

	if (!change)
		return;
	text_puts(out, "<section id=\"change\"><h2>The change</h2>\n");
	json_array_foreach(json_object_get(change, "files"), i, file) {
		markup_printf(out, "<h3>%s</h3><div class=\"wide\"><table class=\"source\">\n",
			      json_text(file, "file"));
		json_array_foreach(json_object_get(file, "lines"), k, entry) {
			auto_free char *number = number_of(entry);

			markup_printf(out, "<tr class=\"%s\"><td>%s<td>%s<td>%s%s\n",
				      json_text(entry, "state"), number, label_of(entry),
				      mark_of(entry), json_text(entry, "text"));
		}
		text_puts(out, "</table></div>\n");
	}
	text_puts(out, "<h3>Functions</h3><table class=\"source\">\n");
	json_array_foreach(json_object_get(change, "functions"), i, entry)
		markup_printf(out, "<tr class=\"%s\"><td><td>%s<td>%s\n", json_text(entry, "state"),
			      label_of(entry), json_text(entry, "name"));
	text_puts(out, "</table></section>\n");
}
