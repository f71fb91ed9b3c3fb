/* Growable strings, and safe printing of untrusted text. */
#pragma once

#include "base/util.h"

/* Starts as { 0 }. Once anything was added, data ends in a NUL that length leaves out. */
struct text {
	char *data;
	size_t length;
	size_t capacity;
};

#define auto_text AUTO(text_free) struct text

void text_add(struct text *text, const char *bytes, size_t length);
void text_puts(struct text *text, const char *string);
void text_printf(struct text *text, const char *format, ...) PRINTF(2, 3);
/* Appends @string, with invalid UTF-8 and all controls but tab and newline escaped as \xNN. */
void text_add_plain(struct text *text, const char *string);
/* Returns @text, ready for one more item of a list with semicolons. */
struct text *text_another(struct text *text);
/* Drops the oldest bytes beyond @limit. */
void text_keep_tail(struct text *text, size_t limit);
void text_clear(struct text *text);
void text_free(struct text *text);

static inline const char *text_str(const struct text *text)
{
	return text->data ? text->data : "";
}

/* Like fprintf(), but escapes control characters, so the text cannot control a terminal. */
void print_plain(FILE *out, const char *format, ...) PRINTF(2, 3);

/* Finds the known name nearest to a mistyped one. Start with { .typed = ... }. */
struct suggestion {
	const char *typed;
	const char *best;
	size_t distance;
	char hint[128];
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
/* " (did you mean 'x'?)", or "" if nothing was near. */
const char *suggestion_hint(struct suggestion *suggestion);
