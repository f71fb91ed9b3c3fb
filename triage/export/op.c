#include "triage/export/op.h"

#include "triage/export/fill.h"
#include "triage/export/value.h"

struct op_form op_form_of(const struct call *call)
{
	return (struct op_form){ .op = call_op(call),
				 .text = &op_texts[call->op],
				 .sample = *call };
}

void op_form_note(struct op_form *form, const struct call *call)
{
	for (size_t i = 0; form->op->args[i].name; i++) {
		if (call->args[i] != form->sample.args[i] || call_handle(call, i) != NO_HANDLE)
			form->varying |= BIT(i);
		if ((call_handle(call, i) == NO_HANDLE) !=
		    (call_handle(&form->sample, i) == NO_HANDLE))
			form->sometimes_given |= BIT(i);
	}
}

bool op_form_is_empty(const struct op_form *form)
{
	return form->text->body->type == PIECE_END;
}

static void declare(struct unit *unit, const char *type, const char *name, struct text *out)
{
	unit_take_names(unit, type);
	text_printf(out, "%s%s%s", type, ends_with(type, "*") ? "" : " ", name);
}

void op_form_declare(const struct op_form *form, struct unit *unit, const char *name,
		     struct text *out)
{
	unit_include(unit, form->text->headers);
	declare(unit, form->op->makes->c_type, name, out);
}

static const char *type_of(const struct arg *arg)
{
	if (arg->type == ARG_HANDLE)
		return arg->kind ? arg->kind->c_type : "const void *";
	return arg->to_string ? "const char *" : "int";
}

/* The list keeps the text. */
static const char *constant_of(struct unit *unit, const struct call *call, size_t arg,
			       struct names *kept)
{
	char *text = value_as_c(&call_op(call)->args[arg], call->args[arg]);

	unit_take_names(unit, text);
	*APPEND(kept->at, kept->count) = text;
	return text;
}

static struct filling survey_function(const struct op_form *form)
{
	struct filling filling = { .call = &form->sample, .open = form->sometimes_given };

	for (size_t i = 0; form->op->args[i].name; i++) {
		filling.names[i] = form->op->args[i].name;
		filling.open |= form->op->args[i].type == ARG_HANDLE ? 0 : form->varying & BIT(i);
	}
	filling.names[YIELDS_INDEX] = form->text->yields;
	filling.names[TELLS_INDEX] = form->text->tells;
	fill_survey(&filling, form->text->body);
	return filling;
}

static void separate(struct text *list)
{
	text_puts(list, list->length ? ", " : "");
}

static const char *result_type(const struct op_form *form)
{
	if (form->op->fails == FAILS_no_handle)
		return form->op->makes->c_type;
	return form->text->is_void ? "void" : "int";
}

void op_form_write_function(const struct op_form *form, struct unit *unit)
{
	struct filling filling = survey_function(form);
	auto_text parameters = { 0 }, body = { 0 }, code = { 0 };
	auto_free char *name = xasprintf("do_%s", form->op->name);
	auto_free char *output = xasprintf("*%s", form->text->yields ?: "");
	auto_names constants = { 0 };

	unit_include(unit, form->text->headers);
	for (size_t i = 0; form->op->args[i].name; i++) {
		const struct arg *arg = &form->op->args[i];

		if (filling.used & form->varying & BIT(i)) {
			separate(&parameters);
			declare(unit, type_of(arg), arg->name, &parameters);
		} else if (filling.embedded & BIT(i)) {
			text_puts(&body, "\n\t");
			declare(unit, type_of(arg), arg->name, &body);
			text_printf(&body, " = %s;",
				    constant_of(unit, &form->sample, i, &constants));
		} else if (filling.used & BIT(i)) {
			filling.names[i] = constant_of(unit, &form->sample, i, &constants);
		}
	}
	if (filling.used & BIT(YIELDS_INDEX)) {
		separate(&parameters);
		op_form_declare(form, unit, output, &parameters);
	}
	if (filling.used & BIT(TELLS_INDEX))
		text_printf(&body, "\n\tint *%s = &(int){ 0 };", form->text->tells);
	fill(&filling, form->text->body, unit, &body);
	text_puts(&code, "static ");
	declare(unit, result_type(form), name, &code);
	text_printf(&code, "(%s)\n{%s\n}", parameters.data ?: "void",
		    text_str(&body) + starts_with(text_str(&body), "\n\n"));
	unit_append(unit, code.data);
}

/* A constant within an expression could draw a warning, or not compile. */
static bool fits_one_line(const struct op_form *form, struct filling *filling)
{
	uint32_t variables = 0;

	if (!form->text->expression)
		return false;
	for (size_t i = 0; form->op->args[i].name; i++)
		variables |= call_handle(filling->call, i) == NO_HANDLE ? 0 : BIT(i);
	fill_survey(filling, form->text->expression);
	return !(filling->embedded & ~variables);
}

void op_form_call(struct op_form *form, struct unit *unit, const struct call *call,
		  char *const *variables, const char *made, struct text *out)
{
	auto_free char *address = xasprintf("&%s", made ?: "");
	struct filling filling = { .call = call, .names[YIELDS_INDEX] = address };
	bool is_one_line = fits_one_line(form, &filling);
	uint32_t passed = is_one_line ?
				  filling.used :
				  survey_function(form).used & (form->varying | BIT(YIELDS_INDEX));
	auto_names constants = { 0 };
	auto_text list = { 0 };

	unit_include(unit, form->text->headers);
	for (size_t i = 0; i <= YIELDS_INDEX; i++) {
		if (!(passed & BIT(i)))
			continue;
		if (i != YIELDS_INDEX)
			filling.names[i] = call_handle(call, i) == NO_HANDLE ?
						   constant_of(unit, call, i, &constants) :
						   variables[call->args[i]];
		separate(&list);
		text_puts(&list, filling.names[i]);
	}
	if (is_one_line) {
		auto_text expression = { 0 };

		fill(&filling, form->text->expression, unit, &expression);
		for (const char *at = expression.data; *at;
		     at += *at == '\n' ? strspn(at, "\n\t ") : 1)
			text_add(out, *at == '\n' ? " " : at, 1);
		return;
	}
	if (!form->is_written)
		op_form_write_function(form, unit);
	form->is_written = true;
	text_printf(out, "do_%s(%s)", form->op->name, text_str(&list));
}
