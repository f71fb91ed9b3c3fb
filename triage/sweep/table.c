/* Prints a sweep's rows as a table or as JSON. */
#include "triage/sweep/sweep.h"

#define SHORT_ID 8

struct cell {
	char text[48];
};

static const char *result_of(const struct sweep_outcome *outcome)
{
	return outcome->fired ? call_result_name(&outcome->result) : "not reached";
}

static struct cell outcome_cell(const struct sweep_outcome *outcome)
{
	struct cell cell;

	if (*outcome->finding)
		SET_TEXT(cell.text, "%s %.*s", outcome->unconfirmed ? "unconfirmed" : "FINDING",
			 SHORT_ID, outcome->finding);
	else
		SET_TEXT(cell.text, "%s", result_of(outcome));
	return cell;
}

static bool continues(const struct sweep_row *row, const struct sweep_row *next)
{
	return row->input == next->input && row->point.call == next->point.call &&
	       row->point.kind == next->point.kind && row->point.nth + 1 == next->point.nth &&
	       streq(row->site.text, next->site.text) &&
	       streq(outcome_cell(&row->once).text, outcome_cell(&next->once).text) &&
	       streq(outcome_cell(&row->sticky).text, outcome_cell(&next->sticky).text);
}

#define COLUMNS "  %-26s %-14s %-42s %-17s %s\n"

static void print_rows(const struct sweep_row *first, const struct sweep_row *last,
		       struct text *out)
{
	const char *kind = fault_types[first->point.kind].name;
	struct cell fault;

	if (first == last)
		SET_TEXT(fault.text, "%s=%u", kind, first->point.nth);
	else
		SET_TEXT(fault.text, "%s=%u-%u", kind, first->point.nth, last->point.nth);
	text_printf(out, "%5u" COLUMNS, first->line, op_at(first->op)->name, fault.text,
		    first->site.text, outcome_cell(&first->once).text,
		    fault_types[first->point.kind].stops ? "-" : outcome_cell(&first->sticky).text);
}

void sweep_print_table(const struct sweep *sweep, struct text *out)
{
	const struct sweep_row *rows = sweep->rows;

	for (size_t first = 0, last = 0; first < sweep->row_count; first = ++last) {
		if (!first || rows[first].input != rows[first - 1].input)
			text_printf(out, "%s%s\n line" COLUMNS, first ? "\n" : "",
				    rows[first].input, "call", "fault", "site", "once", "sticky");
		while (last + 1 < sweep->row_count && continues(&rows[last], &rows[last + 1]))
			last++;
		print_rows(&rows[first], &rows[last], out);
	}
}

size_t sweep_count_missed(const struct sweep *sweep)
{
	size_t missed = 0;

	for (size_t i = 0; i < sweep->row_count; i++)
		missed += !sweep->rows[i].once.fired && !sweep->rows[i].sticky.fired;
	return missed;
}

static json_t *outcome_json(const struct sweep_outcome *outcome)
{
	return json_pack("{s:b, s:s, s:s*}", "fault_fired", outcome->fired, "result",
			 call_result_name(&outcome->result),
			 outcome->unconfirmed ? "unconfirmed" : "finding",
			 *outcome->finding ? outcome->finding : NULL);
}

json_t *sweep_rows_json(const struct sweep *sweep)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < sweep->row_count; i++) {
		const struct sweep_row *row = &sweep->rows[i];

		json_array_append_new(
			rows,
			json_pack("{s:o, s:i, s:s, s:s, s:i, s:o, s:o, s:o}", "input",
				  json_plain(row->input), "line", row->line, "op",
				  op_at(row->op)->name, "kind", fault_types[row->point.kind].name,
				  "nth", row->point.nth, "site", json_plain(row->site.text), "once",
				  outcome_json(&row->once), "sticky", outcome_json(&row->sticky)));
	}
	return rows;
}
