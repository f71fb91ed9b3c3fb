/* A C file that is being written. It gathers each definition that its text refers to. */
#pragma once

#include "triage/export/source.h"

struct taken_definition {
	const struct definition *definition;
	bool is_complete, is_declared;
};

struct given_name {
	const struct symbol *symbol;
	char *name;
};

struct unit {
	const struct sources *sources;
	/* librdmacm is reached through dlsym(), so that it can be unloaded. */
	bool loads_librdmacm;
	struct names headers;
	/* The definitions so far, each after those that it needs. */
	struct text code;
	struct taken_definition *taken;
	struct given_name *names;
	size_t taken_count, name_count;
};

#define auto_unit AUTO(unit_free) struct unit

void unit_include(struct unit *unit, const char *header);
/* Writes @token of @file to @out, and copies in the definitions that it needs. */
void unit_spell(struct unit *unit, const struct source_file *file, const struct token *token,
		struct text *out);
/* Appends a definition whose names are spelled already. Long lines are folded. */
void unit_append(struct unit *unit, const char *code);
/* The same, after copying in the kit's functions that the definition uses. */
void unit_append_with_kit(struct unit *unit, const char *code);
/* Whether a variable of this name could hide something, or would not compile. */
bool unit_reserves(const struct unit *unit, const char *name);
/* The includes and the code. */
void unit_print(struct unit *unit, struct text *out);
void unit_free(struct unit *unit);
