#include "scenario/lines.h"

#define LINE_NUMBER_DIGITS 7

struct lines lines_open(const char *file, const struct text *text, struct error *error)
{
	return (struct lines){ .rest = { .file = file,
					 .line = 1,
					 .at = text_str(text),
					 .end = text_str(text) + text->length,
					 .error = error } };
}

void lines_free(struct lines *lines)
{
	text_free(&lines->ahead);
}

/* A line ends in LF, CR or both. */
static struct lexer cut_line(struct lexer *rest)
{
	struct lexer line = *rest;

	while (rest->at < rest->end && *rest->at != '\n' && *rest->at != '\r')
		rest->at++;
	line.end = rest->at;
	rest->at += lexer_sees(rest, "\r\n") ? 2 : rest->at < rest->end;
	rest->line++;
	return line;
}

/* Whether the line has the form `word(` or `name = word`. Sets @op to that word. */
static bool looks_like_call(struct lexer line, struct word *op, bool *assigns)
{
	struct error ignored;

	line.error = &ignored;
	if (lexer_word(&line, "", op))
		return false;
	*assigns = lexer_take(&line, '=');
	return (!*assigns || !lexer_word(&line, "", op)) && lexer_take(&line, '(');
}

/* Steps over a run of @characters, unless it is part of a longer word or is assigned to. */
static bool take_token(struct lexer *line, const char *characters)
{
	const char *end = line->at;

	while (end < line->end && *end && strchr(characters, *end))
		end++;

	struct lexer after = *line;

	after.at = end;
	lexer_done(&after);
	if (end == line->at || (after.at == end && end < line->end) || lexer_sees(&after, "="))
		return false;
	*line = after;
	return true;
}

/* The result that `repro` prints between a call's line number and its text. */
static bool take_result(struct lexer *line)
{
	static const char *const words[] = { "ok", "timeout", "skipped", "-" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (lexer_sees(line, words[i]))
			return take_token(line, words[i]);
	return lexer_sees(line, "E") && take_token(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789?");
}

static bool sees_one_of(const struct lexer *line, const char *const *starts)
{
	while (*starts && !lexer_sees(line, *starts))
		starts++;
	return *starts;
}

/* A diff is read only if it makes one new file: any other shows just a part of the scenario. */
static int skip_diff_marks(struct lines *lines, struct lexer *line)
{
	static const char *const headers[] = { "diff -", "new file mode ", "index ",
					       "--- ",	 "+++ ",	   NULL };
	bool is_header = sees_one_of(line, headers) &&
			 !memchr(line->at, '=', (size_t)(line->end - line->at));

	if (lexer_sees(line, "@@") && (!lexer_sees(line, "@@ -0,0 ") || lines->hunks++))
		return lexer_fail(
			line,
			"this diff does not hold one whole scenario; apply it, and give the file");
	if (lexer_sees(line, "@@") || lexer_sees(line, "\\ No newline") ||
	    (is_header && !lines->has_calls))
		line->at = line->end;
	else if (lexer_sees(line, "-"))
		return lexer_fail(
			line,
			"a '-' starts a list item, or a line that a diff removes; delete the '-', or the line");
	return 0;
}

/* Leaves @line at its call, or at its end if it is nothing but markup. */
static int skip_margin(struct lines *lines, struct lexer *line)
{
	static const char *const fences[] = { "```", "~~~", NULL };
	static const char *const preamble[] = { "$ ", "rxefuzz: ", NULL };

	while (lexer_take(line, '>'))
		;
	if (sees_one_of(line, fences) && ++lines->fences > 2)
		return lexer_fail(line,
				  "a second code block starts here; keep one scenario a file");
	if (sees_one_of(line, fences) || (!lines->has_calls && sees_one_of(line, preamble)))
		line->at = line->end;

	/* A kernel report starts with dashes, so a diff's marks are not looked for after results.
	 */
	int err = lines->has_results ? 0 : skip_diff_marks(lines, line);

	lexer_take(line, '+');
	lexer_done(line);
	/* A finding's id can be all digits too, but is longer than any line number. */
	lines->ahead_is_numbered = strspn(line->at, "0123456789") <= LINE_NUMBER_DIGITS &&
				   take_token(line, "0123456789:");
	lines->has_results |= lines->ahead_is_numbered && take_result(line);
	return err;
}

/* Copies the line without comments, Markdown's backquotes, and the spaces around it. */
static void copy_code(struct lines *lines, struct lexer *line, struct text *code)
{
	for (const char *copied_to = NULL; line->at < line->end;) {
		if (lines->comment_start) {
			bool ends = lexer_sees(line, "*/");

			line->at += 1 + ends;
			lines->comment_start = ends ? 0 : lines->comment_start;
			continue;
		}
		if (lexer_done(line) || lexer_sees(line, "#") || lexer_sees(line, "//"))
			break;
		if (lexer_sees(line, "/*")) {
			lines->comment_start = line->line;
			line->at += 2;
		} else if (!lexer_take(line, '`')) {
			text_puts(code, code->length && line->at != copied_to ? " " : "");
			text_add(code, line->at++, 1);
			copied_to = line->at;
		}
	}
}

/*
 * The findings and the verdict that follow `repro`'s calls are passed over, whatever they say.
 * Only a call among them is an error, as it would otherwise be dropped unseen.
 */
static int check_report_line(const struct lines *lines, const struct lexer *line)
{
	struct word op;
	bool assigns;

	if (!looks_like_call(*line, &op, &assigns) || (!assigns && op_find(op.text) < 0))
		return 0;
	return lexer_fail(
		line,
		"this call comes after repro's report, which starts on line %u; delete the report",
		lines->report_start);
}

static int read_line(struct lines *lines)
{
	struct lexer line = cut_line(&lines->rest);

	lexer_done(&line);

	const char *start = line.at;
	int err = lines->comment_start ? 0 : skip_margin(lines, &line);

	if (line.at != start)
		lines->last_markup = line.line;
	if (err || lines->report_start)
		return err ?: check_report_line(lines, &line);
	copy_code(lines, &line, &lines->ahead);
	lines->ahead_number = lines->ahead.length ? line.line : 0;
	lines->has_calls |= lines->ahead.length > 0;
	return 0;
}

/* Reads on to the next line that has any code. */
static int read_ahead(struct lines *lines)
{
	int err = 0;

	text_clear(&lines->ahead);
	lines->ahead_number = 0;
	while (!err && !lines->ahead_number && lines->rest.at < lines->rest.end)
		err = read_line(lines);
	if (err || lines->ahead_number || !lines->comment_start)
		return err;
	lines->rest.line = lines->comment_start;
	return lexer_fail(&lines->rest, "this comment has no '*/'");
}

static struct lexer lexer_ahead(const struct lines *lines)
{
	struct lexer line = lines->rest;

	line.at = text_str(&lines->ahead);
	line.end = line.at + lines->ahead.length;
	return line;
}

/* A call is broken only beside a sign, or before a fault. No whole call ends or starts so. */
static bool continues(const struct text *call, const struct lines *lines)
{
	char last = call->data[call->length - 1], first = *text_str(&lines->ahead);
	struct word op;
	bool assigns;

	if (last == ')')
		return first == ';' || (looks_like_call(lexer_ahead(lines), &op, &assigns) &&
					!assigns && streq(op.text, "fail"));
	return (last && strchr("(,|=\\", last)) || (first && strchr("(),|=", first));
}

/* The report starts at the first line after results that is no call, not even a mistyped one. */
static bool starts_report(const struct lines *lines)
{
	struct lexer line = lexer_ahead(lines);
	struct error ignored;
	struct word first;

	line.error = &ignored;
	return lines->has_results && !lines->ahead_is_numbered &&
	       (lexer_word(&line, "", &first) ||
		!(lexer_take(&line, '(') || lexer_take(&line, '=') || op_find(first.text) >= 0));
}

int lines_next(struct lines *lines, struct text *call, uint32_t *number)
{
	int err = lines->has_calls ? 0 : read_ahead(lines);

	if (!err && !lines->has_calls && lines->last_markup) {
		lines->rest.line = lines->last_markup;
		return lexer_fail(&lines->rest, "the pasted text ends here, and holds no call");
	}
	if (!err && lines->ahead_number && starts_report(lines)) {
		lines->report_start = lines->ahead_number;
		lines->comment_start = 0;
		err = read_ahead(lines);
	}
	text_clear(call);
	*number = lines->ahead_number;
	while (!err && lines->ahead_number && (!call->length || continues(call, lines))) {
		if (call->length && call->data[call->length - 1] == '\\')
			call->length--;
		text_puts(call, call->length ? " " : "");
		text_add(call, lines->ahead.data, lines->ahead.length);
		err = read_ahead(lines);
	}
	return err;
}
