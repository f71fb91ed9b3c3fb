/* An op's body as C: the call itself where it is one line, and else a function. */
#pragma once

#include "scenario/scenario.h"
#include "triage/export/unit.h"

/* One op in one reproducer. */
struct op_form {
	const struct op *op;
	const struct op_text *text;
	/* One call of the op, the arguments that differ between its calls, and the handles that
	 * only some have. */
	struct call sample;
	uint32_t varying, sometimes_given;
	bool is_written;
};

struct op_form op_form_of(const struct call *call);
/* Every call must be noted before any is written. */
void op_form_note(struct op_form *form, const struct call *call);
bool op_form_is_empty(const struct op_form *form);
/* Declares @name as a handle of what the op makes. */
void op_form_declare(const struct op_form *form, struct unit *unit, const char *name,
		     struct text *out);
/* Defines do_OP(), with the arguments that are the same in all its calls written into it. */
void op_form_write_function(const struct op_form *form, struct unit *unit);
/* The expression. @variables names the handles, and @made is where the op may yield one. */
void op_form_call(struct op_form *form, struct unit *unit, const struct call *call,
		  char *const *variables, const char *made, struct text *out);
