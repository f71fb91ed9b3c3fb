/* A C file that is being written. It gathers each definition that its text refers to. */
#pragma once

#include "base/names.h"
#include "base/text.h"
#include "triage/export/texts.h"

struct taken_definition {
	int index;
	bool is_complete, is_declared;
};

struct unit {
	/* librdmacm is reached through dlsym(), so that it can be unloaded. */
	bool loads_librdmacm;
	/* It takes the kit's shorter definitions, which watch over less. */
	bool is_plain;
	struct names headers;
	/* The definitions so far, each after those that it needs. */
	struct text code;
	struct taken_definition *taken;
	size_t taken_count;
};

#define auto_unit AUTO(unit_free) struct unit

/* @headers has a space before and after each. */
void unit_include(struct unit *unit, const char *headers);
/* Writes a piece of text or a name to @out, and copies in the definitions that it needs. */
void unit_spell(struct unit *unit, const struct piece *piece, struct text *out);
/* Copies in the definitions of the types and constants in @words, which are of an op's row. */
void unit_take_names(struct unit *unit, const char *words);
/* Appends a definition whose names are spelled already. Long lines are folded. */
void unit_append(struct unit *unit, const char *code);
/* The same, after copying in what the definition uses of the kit. */
void unit_append_with_kit(struct unit *unit, const char *code);
/* Whether a variable of this name could hide something, or would not compile. */
bool name_is_reserved(const char *name);
/* The includes and the code. */
void unit_print(struct unit *unit, struct text *out);
void unit_free(struct unit *unit);
