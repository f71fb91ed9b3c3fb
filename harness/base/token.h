/* C source as tokens, each of which remembers the blanks before it. */
#pragma once

#include "base/text.h"

enum token_type {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_LITERAL,
	TOKEN_MARK,
	TOKEN_COMMENT,
};

struct token {
	enum token_type type;
	const char *text;
	size_t length;
	/* How many bytes of blanks and line continuations come before the text. */
	size_t gap;
	/* How many line ends are among those, not counting continued ones. */
	unsigned int newlines;
};

/* From begin up to, but not including, end. */
struct span {
	const struct token *begin, *end;
};

#define for_each_token(token, span) \
	for (const struct token *token = (span).begin; token < (span).end; token++)

/* The first and the last of the array are TOKEN_END, so every real token has neighbours. */
struct token *tokens_split(const char *text, struct span *all);

bool token_is(const struct token *token, const char *text);
/* @words has a space before, between and after them. */
bool token_is_among(const struct token *token, const char *words);
/* A name that is neither a member nor a tag. */
bool token_is_plain_name(const struct token *token);
/* The token after the bracket that closes @token; after @token itself if that opens none. */
const struct token *token_skip(const struct token *token);
/* The @index-th item of the comma-separated list that starts at the bracket @open. */
struct span token_argument(const struct token *open, size_t index);
char *token_string(const struct token *token);
void token_add_gap(const struct token *token, struct text *out);
/* On one line, with single spaces. */
void span_add_flat(struct span span, struct text *out);
