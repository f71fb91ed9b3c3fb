#include "scenario/join.h"
#include "triage/report/figures.h"
#include "triage/report/markup.h"

#define LEFT 190
#define TOP 26
#define ROW 22
#define WIDEST_STEP 56
#define SPAN 600
#define NOTE 170

struct chart {
	const struct report_case *file;
	const struct scenario *scenario;
	/* The width of one call. */
	int step;
};

static int x_of(const struct chart *chart, size_t call)
{
	return LEFT + chart->step / 2 + (int)call * chart->step;
}

/* A call with no recorded result is assumed to have succeeded. */
static bool succeeded(const struct chart *chart, size_t call)
{
	const json_t *result = case_result(chart->file, chart->scenario->calls[call].line);

	return !result || streq(json_text(result, "result"), "ok");
}

static bool has_row(const struct chart *chart, size_t index)
{
	const struct call *call = &chart->scenario->calls[index];
	const struct op *op = call_op(call);

	if (case_leaked(chart->file, call->line))
		return true;
	return op->makes && !(op->flags & OP_BORROWS) &&
	       (call->name[0] || !(op->flags & OP_MAY_NOT_MAKE)) && succeeded(chart, index);
}

static bool releases(const struct chart *chart, size_t index, size_t maker)
{
	const struct call *call = &chart->scenario->calls[index];

	return scenario_call_releases(chart->scenario, index, maker) &&
	       !(call_op(call)->flags & OP_FORGETS) && succeeded(chart, index);
}

static void draw_uses(const struct chart *chart, size_t maker, size_t end, int y, struct text *out)
{
	for (size_t i = maker; i <= end && i < chart->scenario->count; i++) {
		const struct call *call = &chart->scenario->calls[i];

		if (i == maker || i == end || call_uses(call, maker))
			markup_printf(
				out,
				"<circle cx=\"%d\" cy=\"%d\" r=\"3\"><title>line %u: %s</title></circle>",
				x_of(chart, i), y, call->line, call_op(call)->name);
	}
}

static void draw_row(const struct chart *chart, size_t maker, int y, struct text *out)
{
	const struct call *call = &chart->scenario->calls[maker];
	const json_t *leaked = case_leaked(chart->file, call->line);
	/* A call that failed or returns no handle can still leak an object. */
	bool is_own = call_op(call)->makes && succeeded(chart, maker);
	size_t count = chart->scenario->count, end = maker + 1;

	while (end < count && !releases(chart, end, maker))
		end++;

	int from = x_of(chart, maker) - 6,
	    to = leaked ? x_of(chart, count) + 34 : x_of(chart, end) + 6;
	const char *kind = is_own ? call_op(call)->makes->name : json_text(leaked, "resource");
	const char *name = is_own && !streq(call->name, kind) ? call->name : "";

	markup_printf(
		out,
		"<text class=\"end\" x=\"%d\" y=\"%d\">%s <tspan class=\"dim\">%s</tspan></text>",
		LEFT - 8, y + 4, name, kind);
	markup_printf(out,
		      "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"12\" rx=\"6\"/>",
		      leaked ? "leak" : "life", from, y - 6, to - from);
	draw_uses(chart, maker, is_own ? end : maker, y, out);
	if (leaked)
		markup_printf(out, "<text class=\"bad\" x=\"%d\" y=\"%d\">never released</text>",
			      to + 6, y + 4);
	text_puts(out, "\n");
}

static void draw_columns(const struct chart *chart, int height, struct text *out)
{
	unsigned int stop = case_line(chart->file, json_object_get(chart->file->evidence, "at"));
	size_t count = chart->scenario->count, labelled = chart->step >= 20 ? 1 : 5;

	markup_printf(out, "<text class=\"end dim\" x=\"%d\" y=\"14\">line</text>", LEFT - 8);
	for (size_t i = 0; i <= count; i++) {
		unsigned int line = i < count ? chart->scenario->calls[i].line : 0;
		const char *style = line && line == stop		  ? "stop" :
				    line && case_fault(chart->file, line) ? "fault" :
									    "grid";
		int x = x_of(chart, i);

		markup_printf(out, "<path class=\"%s\" d=\"M%d 20V%d\"/>", style, x, height);
		if (i == count)
			markup_printf(out, "<text class=\"dim\" x=\"%d\" y=\"14\">clean-up</text>",
				      x - 4);
		else if (i % labelled == 0)
			markup_printf(out, "<text class=\"mid dim\" x=\"%d\" y=\"14\">%u</text>", x,
				      line);
	}
}

void figure_lifetimes(const struct report_case *file, const struct scenario *scenario,
		      struct text *out)
{
	struct chart chart = { file, scenario,
			       MIN(WIDEST_STEP, SPAN / ((int)scenario->count + 1)) };
	auto_text rows = { 0 };
	int y = TOP + ROW / 2;

	for (size_t i = 0; i < scenario->count; i++) {
		if (has_row(&chart, i)) {
			draw_row(&chart, i, y, &rows);
			y += ROW;
		}
	}
	if (!rows.length)
		return;

	int width = x_of(&chart, scenario->count) + NOTE;

	markup_printf(
		out,
		"<figure class=\"lifetimes\"><figcaption>Object lifetimes</figcaption>"
		"<svg role=\"img\" aria-label=\"Object lifetimes\" width=\"%d\" viewBox=\"0 0 %d %d\">",
		width, width, y - ROW / 2);
	draw_columns(&chart, y, out);
	text_printf(out, "\n%s</svg></figure>\n", rows.data);
}
