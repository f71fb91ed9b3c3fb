/* The C that a reproducer is cut from: the ops, and the kit under triage/export/kit/. */
#pragma once

#include "base/file.h"
#include "base/token.h"

struct carried_source {
	const char *path, *text;
};

enum definition_type {
	DEFINES_DATA_OR_TYPE,
	DEFINES_FUNCTION,
	DEFINES_MACRO,
	DEFINES_OP,
};

struct source_file;

struct definition {
	enum definition_type type;
	const struct source_file *file;
	/* The definition's tokens, with the comment above it. */
	struct span whole;
	/* Where its body or replacement starts. */
	const struct token *body;
};

/* An enum defines several. */
struct symbol {
	const struct token *name;
	bool is_tag;
	const struct definition *definition;
};

struct source_file {
	const char *path;
	struct token *tokens;
	struct span all;
	/* System headers, as "<errno.h>", and the project's own, as it names them. */
	struct names headers, includes;
	struct definition *definitions;
	struct symbol *symbols;
	size_t definition_count, symbol_count;
};

struct sources {
	struct source_file *files;
	size_t count;
};

#define auto_sources AUTO(sources_free) struct sources

/* Its first token after the comment. */
const struct token *definition_start(const struct definition *definition);
/* Whether it is a function that other files of the project call. */
bool definition_is_external(const struct definition *definition);

/* @carried ends in { 0 }. */
struct sources sources_index(const struct carried_source *carried);
void sources_free(struct sources *sources);
/* By its path from the project's root, or as an include names it. */
const struct source_file *sources_file(const struct sources *sources, const char *path);
const struct symbol *sources_op(const struct sources *sources, const char *name);
const struct symbol *sources_in_kit(const struct sources *sources, const struct token *name);
const struct symbol *sources_in_plain_kit(const struct sources *sources, const struct token *name);
/* What @name means in @file; NULL if it is local or the system's. */
const struct symbol *sources_resolve(const struct sources *sources, const struct source_file *file,
				     const struct token *name);
/* Adds the system headers that @file sees. */
void sources_add_headers(const struct sources *sources, const struct source_file *file,
			 struct names *headers);
bool source_is_kit(const struct source_file *file);
