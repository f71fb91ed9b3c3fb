#include "base/names.h"
#include "triage/report/figures.h"
#include "triage/report/markup.h"

#define MOST_ERROR_ROWS 40
#define MOST_NUMBERS 24

struct row {
	const json_t *function;
	/* "lines", "blocks" or "functions". */
	const char *counts;
};

static size_t missed_errors(const struct row *row)
{
	return json_array_size(json_object_get(row->function, "missed_errors"));
}

static const char *file_of(const struct row *row)
{
	return json_text(row->function, "file");
}

/*
 * Functions that were entered come first, since their error paths are within reach. Next come those
 * with line numbers, which a reader can look up.
 */
static int by_errors(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return !json_number(left->function, "reached") - !json_number(right->function, "reached") ?:
		       streq(right->counts, "lines") - streq(left->counts, "lines")		  ?:
		       (int)missed_errors(right) - (int)missed_errors(left)			  ?:
		       strcmp(json_text(left->function, "name"),
			      json_text(right->function, "name"));
}

static int by_file(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return strcmp(file_of(left), file_of(right))		    ?:
		       !missed_errors(left) - !missed_errors(right) ?:
								      by_errors(a, b);
}

static void add_numbers(const struct row *row, const char *key, struct text *out)
{
	const json_t *numbers = json_object_get(row->function, key);

	for (size_t i = 0; i < MIN(json_array_size(numbers), MOST_NUMBERS); i++)
		text_printf(out, streq(row->counts, "lines") ? "%u " : "%#x ",
			    (unsigned int)json_integer_value(json_array_get(numbers, i)));
	if (json_array_size(numbers) > MOST_NUMBERS)
		text_puts(out, "&hellip; ");
}

static void add_row(const struct row *row, bool errors_only, struct text *out)
{
	markup_printf(out, "<tr><td>%s", json_text(row->function, "name"));
	if (errors_only)
		markup_printf(out, "<td>%s", basename(file_of(row)));
	markup_printf(out, "<td>%d/%d<td><b>", json_number(row->function, "reached"),
		      json_number(row->function, "total"));
	add_numbers(row, "missed_errors", out);
	text_puts(out, "</b>");
	if (!errors_only && json_number(row->function, "reached"))
		add_numbers(row, "missed_others", out);
	text_puts(out, "\n");
}

static void add_errors(struct row *rows, size_t count, struct text *out)
{
	size_t listed = 0, all = 0;

	qsort(rows, count, sizeof(*rows), by_errors);
	text_puts(out, "<h3>Error paths never reached</h3><table class=\"coverage\" id=\"errors\">"
		       "<tr><th>Function<th>File<th>Reached<th>Lines, or offsets\n");
	for (size_t i = 0; i < count; i++) {
		all += !!missed_errors(&rows[i]);
		if (missed_errors(&rows[i]) && listed < MOST_ERROR_ROWS) {
			add_row(&rows[i], true, out);
			listed++;
		}
	}
	markup_printf(
		out,
		"</table><p>%zu of the %zu functions that have some; the files list all.</p>\n",
		listed, all);
}

/* Writes the table of the first row's source file, and returns how many rows that used. */
static size_t add_file(const json_t *units, const struct row *rows, size_t count, struct text *out)
{
	double reached = 0, total = 0;
	size_t end = 0;

	for (; end < count && streq(file_of(&rows[end]), file_of(rows)); end++) {
		reached += json_number(rows[end].function, "reached");
		total += json_number(rows[end].function, "total");
	}
	markup_printf(
		out,
		"<details><summary><meter value=\"%.2f\"></meter>%s: %.0f of %.0f %s</summary>"
		"<table class=\"coverage\"><tr><th>Function<th>Reached<th>Missed; error paths in bold\n",
		reached / MAX(total, 1), file_of(rows), reached, total, rows->counts);
	for (size_t i = 0; i < end; i++)
		add_row(&rows[i], false, out);
	text_puts(out, "</table>\n");
	figure_source(units, file_of(rows), out);
	text_puts(out, "</details>\n");
	return end;
}

/* The modules of one folder each list all of that folder's files. */
static void add_not_compiled(const json_t *units, struct text *out)
{
	auto_names files = { 0 };
	json_t *unit, *file;
	size_t i, k;

	json_array_foreach(units, i, unit)
		json_array_foreach(json_object_get(unit, "not_compiled"), k, file)
			if (json_is_string(file) && !names_contain(&files, json_string_value(file)))
				names_add(&files, json_string_value(file));
	if (!files.count)
		return;
	text_puts(out, "<h3>Not compiled</h3><p>The kernel's configuration left these files out, "
		       "so they are untested.</p><ul id=\"not-compiled\">\n");
	for (i = 0; i < files.count; i++)
		markup_printf(out, "<li>%s\n", files.at[i]);
	text_puts(out, "</ul>\n");
}

void figure_coverage(const json_t *units, struct text *out)
{
	auto_free struct row *rows = NULL;
	size_t count = 0, i, k;
	json_t *unit, *function;

	json_array_foreach(units, i, unit)
		json_array_foreach(json_object_get(unit, "functions"), k, function)
			*APPEND(rows, count) = (struct row){ function, json_text(unit, "counts") };
	if (!count)
		return;
	text_puts(out, "<section id=\"coverage\"><h2>Coverage</h2>\n");
	add_errors(rows, count, out);
	text_puts(out, "<h3>By file</h3>\n");
	qsort(rows, count, sizeof(*rows), by_file);
	for (i = 0; i < count;)
		i += add_file(units, rows + i, count - i, out);
	add_not_compiled(units, out);
	text_puts(out, "</section>\n");
}
