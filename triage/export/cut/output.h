/* Writes the C file of triage/export/texts.h: lists of pieces, and the definitions that they name.
 */
#pragma once

#include "triage/export/cut/source.h"
#include "triage/export/texts.h"

struct output {
	const struct sources *sources;
	/* With a space before and after each. */
	const char *librdmacm_functions;
	/* The arrays so far, each after those that it points at. */
	struct text arrays;
	size_t array_count;
	/* The definitions that have been named, and the names that they go by. */
	const struct definition **definitions;
	struct given_name {
		const struct symbol *symbol;
		char *name;
	} * names;
	size_t definition_count, name_count;
};

/* A list of pieces that is being made. Starts as { 0 }. */
struct list {
	struct text items, text;
};

void add_string(struct text *out, const char *string);
/* The system headers that @file sees, as a string. */
void add_headers(const struct output *output, const struct source_file *file, struct text *out);

/* Adds a piece with these members. */
void list_add(struct list *list, const char *format, ...) PRINTF(2, 3);
/* Adds @token of @file: a name that needs a definition, or plain text. */
void list_add_token(struct output *output, struct list *list, const struct source_file *file,
		    const struct token *token);
/* Writes the list, and returns the number in its array's name, list_N. */
size_t list_finish(struct output *output, struct list *list);

/* The index of the symbol's definition, which will be written. */
int output_need(struct output *output, const struct symbol *symbol);
/* Writes every definition that was needed, and their names. */
void output_definitions(struct output *output, struct text *out);
