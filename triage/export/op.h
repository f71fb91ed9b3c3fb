/* An op's body as C: the call itself where it is one line, and else a function. */
#pragma once

#include "scenario/scenario.h"
#include "triage/export/unit.h"

/* One op in one reproducer. */
struct op_form {
	const struct op *op;
	const struct definition *definition;
	/* The names under which the body gets its outputs, or NULL. */
	char *yields, *tells;
	/* One call of the op, and the arguments that differ between its calls. */
	struct call sample;
	uint32_t varying;
	bool is_written;
};

/* False if the op's text was not found. */
bool op_form_open(struct op_form *form, const struct sources *sources, const struct call *call);
/* Every call must be noted before any is written. */
void op_form_note(struct op_form *form, const struct call *call);
void op_form_free(struct op_form *form);
bool op_form_is_empty(const struct op_form *form);
/* Declares @name as a handle of what the op makes. */
void op_form_declare(const struct op_form *form, struct unit *unit, const char *name,
		     struct text *out);
/* The expression. @variables names the handles, and @made is where the op may yield one. */
void op_form_call(struct op_form *form, struct unit *unit, const struct call *call,
		  char *const *variables, const char *made, struct text *out);
