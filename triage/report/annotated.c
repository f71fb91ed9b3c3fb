/* The source of the functions that were entered, with each line marked as reached or missed. */
#include "triage/report/figures.h"
#include "triage/report/markup.h"

/* The lines shown before a function's first line of code, and after its last. */
#define MARGIN 2

enum mark {
	HIDDEN,
	SHOWN,
	MISSED,
	REACHED,
};

static void mark_lines(const json_t *numbers, enum mark mark, uint8_t *marks, size_t count)
{
	const json_t *number;
	size_t i;

	json_array_foreach(numbers, i, number)
		if ((size_t)json_integer_value(number) < count)
			marks[json_integer_value(number)] = (uint8_t)mark;
}

static void mark_function(const json_t *function, uint8_t *marks, size_t count)
{
	auto_free uint8_t *own = xcalloc(count, 1);
	size_t first = 0, last = 0;

	mark_lines(json_object_get(function, "missed_errors"), MISSED, own, count);
	mark_lines(json_object_get(function, "missed_others"), MISSED, own, count);
	mark_lines(json_object_get(function, "reached_at"), REACHED, own, count);
	for (size_t line = 1; line < count; line++) {
		first = first ?: own[line] ? line : 0;
		last = own[line] ? line : last;
	}
	for (size_t line = MAX(first, MARGIN) - MARGIN; first && line < MIN(last + MARGIN, count);
	     line++)
		marks[line] = MAX(marks[line], MAX(own[line], SHOWN));
}

static void add_source(const json_t *unit, const char *file, const char *text, struct text *out)
{
	static const char *const states[] = {
		[SHOWN] = "", [MISSED] = "missed", [REACHED] = "reached"
	};
	auto_free char *lines = xstrdup(text);
	size_t count = 2, i, number = 1;
	const json_t *function;

	for (const char *at = text; (at = strchr(at, '\n')); at++)
		count++;

	auto_free uint8_t *marks = xcalloc(count, 1);

	json_array_foreach(json_object_get(unit, "functions"), i, function)
		if (streq(json_text(function, "file"), file) && json_number(function, "reached"))
			mark_function(function, marks, count);
	text_puts(
		out,
		"<details><summary>Source of the functions that were entered</summary><div class=\"wide\"><table class=\"source\">\n");
	for (char *rest = lines, *line; (line = strsep(&rest, "\n")); number++)
		if (marks[number])
			markup_printf(out, "<tr class=\"%s\"><td>%zu<td>%s<td>%s\n",
				      states[marks[number]], number, states[marks[number]], line);
		else if (marks[number - 1])
			text_puts(out, "<tr><td>&hellip;<td><td>\n");
	text_puts(out, "</table></div></details>\n");
}

void figure_source(const json_t *units, const char *file, struct text *out)
{
	const json_t *unit;
	size_t i;

	json_array_foreach(units, i, unit) {
		const char *text = json_text(json_object_get(unit, "texts"), file);

		if (*text)
			add_source(unit, file, text, out);
	}
}
