/* The words and signs of one line of a scenario, and errors that point at it. */
#pragma once

#include "base/error.h"
#include "scenario/scenario.h"

struct lexer {
	const char *file;
	uint32_t line;
	/* The op being read, for messages; NULL before its name. */
	const char *op;
	const char *at, *end;
	struct error *error;
};

struct word {
	char text[MAX_NAME];
};

/* Records "file:line: op: message" and returns -EINVAL. */
int lexer_fail(const struct lexer *lexer, const char *format, ...) PRINTF(2, 3);
/* Fails with "expected @wanted, but found ...". */
int lexer_unexpected(struct lexer *lexer, const char *wanted);
/* Whether @text comes next, with no space before it. */
bool lexer_sees(const struct lexer *lexer, const char *text);
/* Steps over spaces. True at the end of the line. */
bool lexer_done(struct lexer *lexer);
/* Steps over @sign if it comes next. */
bool lexer_take(struct lexer *lexer, char sign);
/* Reads a name or a number. */
int lexer_word(struct lexer *lexer, const char *wanted, struct word *word);
/* Decimal or 0x hexadecimal. Returns 0, -EINVAL or -ERANGE. */
int word_number(const struct word *word, int64_t *number);
/* C's names for a null pointer. */
bool word_is_null(const char *word);
