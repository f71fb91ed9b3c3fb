/* An op's body, with the macros that use its arguments written out. */
#pragma once

#include "scenario/op.h"
#include "triage/export/cut/output.h"

struct body {
	struct output *output;
	const struct op *op;
	const struct source_file *file;
	/* The names under which the body gets its outputs, or NULL. */
	char *yields, *tells;
	char *text;
	struct token *tokens;
	struct span all;
	/* The local variables that are dropped if nothing reads them. */
	struct names locals;
};

#define auto_body AUTO(body_free) struct body

struct body body_open(struct output *output, const struct op *op, const struct symbol *symbol);
/* The index of the argument or output that @token names, or -1. */
int body_arg(const struct body *body, const struct token *token);
/* The first token of @span outside brackets that is among @words, or else its end. */
const struct token *span_find(struct span span, const char *words);
/* Adds the members of a PIECE_CHOICE for @condition. False if no argument bears on it. */
bool body_read_tests(const struct body *body, struct span condition, struct text *members);
void body_free(struct body *body);
