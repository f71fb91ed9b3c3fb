/*
 * Cuts a scenario's text into lines of one call each. It drops comments and what mail, Markdown,
 * diffs and `repro` put around the calls, and joins the lines of a call that was wrapped.
 */
#pragma once

#include "base/text.h"
#include "scenario/lexer.h"

struct lines {
	/* The text that is still to be read, and the number of its first line. */
	struct lexer rest;
	/* The line that was read ahead, without its margin and comments; 0 if there is none. */
	struct text ahead;
	uint32_t ahead_number;
	bool ahead_is_numbered;
	/* The lines at which a block comment, and the report after `repro`'s calls, began; or 0. */
	uint32_t comment_start, report_start;
	unsigned int fences, hunks;
	bool has_calls, has_results;
	/* The last line that had something in its margin, or 0. */
	uint32_t last_markup;
};

#define auto_lines AUTO(lines_free) struct lines

/* @text must outlive the result. */
struct lines lines_open(const char *file, const struct text *text, struct error *error);
/* Sets @number to the line on which the call starts, or to 0 at the end of the text. */
int lines_next(struct lines *lines, struct text *call, uint32_t *number);
void lines_free(struct lines *lines);
