#include "triage/export/op.h"

#include <inttypes.h>
#include <limits.h>

#define DEEPEST_MACRO 8

/* What stands for each parameter while a body is copied; NULL leaves its name. */
struct binding {
	const struct op_form *form;
	struct unit *unit;
	const char *values[MAX_ARGS];
	const char *yields, *tells;
};

static struct span body_of(const struct op_form *form)
{
	return (struct span){ form->definition->body + 1, form->definition->whole.end - 1 };
}

static const struct definition *macro_named(const struct sources *sources,
					    const struct op_form *form, const struct token *token)
{
	const struct symbol *symbol = sources_resolve(sources, form->definition->file, token);

	return symbol && symbol->definition->type == DEFINES_MACRO ? symbol->definition : NULL;
}

static struct span replacement_of(const struct definition *macro)
{
	return (struct span){ macro->body, macro->whole.end };
}

static bool takes_parameters(const struct definition *macro)
{
	return token_is(macro->body - 1, ")");
}

/* Finds the name in YIELDS(kind, name) or TELLS(name, list). */
static char *find_output(const struct sources *sources, const struct op_form *form, struct span row,
			 const char *item, size_t position, int depth)
{
	char *name = NULL;

	for (const struct token *token = row.begin; !name && token < row.end; token++) {
		const struct definition *macro = macro_named(sources, form, token);

		if (token_is(token, item) && token_is(token + 1, "("))
			name = token_string(token_argument(token + 1, position).begin);
		else if (macro && depth < DEEPEST_MACRO)
			name = find_output(sources, form, replacement_of(macro), item, position,
					   depth + 1);
	}
	return name;
}

bool op_form_open(struct op_form *form, const struct sources *sources, const struct call *call)
{
	const struct symbol *symbol = sources_op(sources, call_op(call)->name);

	*form = (struct op_form){ .op = call_op(call), .sample = *call };
	if (!symbol)
		return false;
	form->definition = symbol->definition;

	struct span row = { symbol->name + 1, symbol->definition->body };

	form->yields = find_output(sources, form, row, "YIELDS", 1, 0);
	form->tells = find_output(sources, form, row, "TELLS", 0, 0);
	return true;
}

void op_form_note(struct op_form *form, const struct call *call)
{
	for (size_t i = 0; form->op->args[i].name; i++)
		if (call->args[i] != form->sample.args[i] || call_handle(call, i) != NO_HANDLE)
			form->varying |= BIT(i);
}

void op_form_free(struct op_form *form)
{
	free(form->yields);
	free(form->tells);
}

bool op_form_is_empty(const struct op_form *form)
{
	for_each_token(token, body_of(form))
		if (token->type != TOKEN_COMMENT)
			return false;
	return true;
}

static void spell_text(const struct op_form *form, struct unit *unit, const char *text,
		       struct text *out)
{
	struct span all;
	auto_free struct token *tokens = tokens_split(text, &all);

	for_each_token(token, all) {
		token_add_gap(token, out);
		unit_spell(unit, form->definition->file, token, out);
	}
}

static void declare(const struct op_form *form, struct unit *unit, const char *type,
		    const char *name, struct text *out)
{
	spell_text(form, unit, type, out);
	text_printf(out, "%s%s", ends_with(type, "*") ? "" : " ", name);
}

void op_form_declare(const struct op_form *form, struct unit *unit, const char *name,
		     struct text *out)
{
	sources_add_headers(unit->sources, form->definition->file, &unit->headers);
	declare(form, unit, form->op->makes->c_type, name, out);
}

static const char *type_of(const struct arg *arg)
{
	if (arg->type == ARG_HANDLE)
		return arg->kind ? arg->kind->c_type : "const void *";
	return arg->to_string ? "const char *" : "int";
}

static void write_number(int64_t value, struct text *out)
{
	if ((int)value == INT_MIN)
		text_printf(out, "(%d - 1)", INT_MIN + 1);
	else
		text_printf(out, "%d", (int)value);
}

/* The value may overflow its destination, and compilers warn of that for a constant. */
static void write_odd_number(int64_t value, struct text *out)
{
	bool fits_a_byte = value >= 0 && value <= INT8_MAX;

	text_printf(out, fits_a_byte ? "%d" : "atoi(\"%d\")", (int)value);
}

static void write_flags(const struct op_form *form, struct unit *unit, const struct arg *arg,
			int64_t value, struct text *out)
{
	const char *separator = "";

	for (const struct constant *flag = arg->constants; flag->name; flag++) {
		if (!flag->c_name || !flag->value || (value & flag->value) != flag->value)
			continue;
		text_puts(out, separator);
		spell_text(form, unit, flag->c_name, out);
		value &= ~flag->value;
		separator = " | ";
	}
	if (value || !*separator) {
		text_puts(out, separator);
		write_number(value, out);
	}
}

/* Writes the value of an argument that is not a handle. */
static char *constant_text(const struct op_form *form, struct unit *unit, const struct arg *arg,
			   int64_t value)
{
	const struct constant *constant = constant_by_value(arg->constants, value);
	const char *string = arg->to_string ? arg->to_string(value) : NULL;
	auto_text out = { 0 };

	if (arg->type == ARG_HANDLE)
		text_puts(&out, arg->kind->flags & KIND_DESCRIPTOR ? "-1" : "NULL");
	else if (arg->to_string)
		text_printf(&out, string ? "\"%s\"" : "NULL%s", string ?: "");
	else if (arg->type == ARG_FLAGS)
		write_flags(form, unit, arg, value, &out);
	else if (constant && constant->c_name)
		spell_text(form, unit, constant->c_name, &out);
	else if (arg->type == ARG_INT && (value < arg->least || value > arg->most))
		write_odd_number(value, &out);
	else
		write_number(value, &out);
	return TAKE(out.data);
}

/* A whole argument or a whole right-hand side, where any value can stand without a warning. */
static bool stands_alone(const struct token *token)
{
	if (!token_is_among(token + 1, " , ) } ; "))
		return false;
	if (token_is(token - 1, "("))
		return token[-2].type == TOKEN_NAME &&
		       !token_is_among(token - 2, " if while switch sizeof typeof ");
	return token_is_among(token - 1, " = , { return ");
}

struct uses {
	size_t all, alone, dereferenced, written;
};

static void count_uses(const struct binding *binding, struct span span, const char *name, int depth,
		       struct uses *uses)
{
	for_each_token(token, span) {
		const struct definition *macro =
			macro_named(binding->unit->sources, binding->form, token);

		if (token_is(token, name) && token_is_plain_name(token)) {
			uses->all++;
			uses->alone += stands_alone(token);
			uses->dereferenced += token_is(token - 1, "*");
			uses->written += token_is(token + 1, "=");
		} else if (macro && depth < DEEPEST_MACRO) {
			struct uses inside = { 0 };

			count_uses(binding, replacement_of(macro), name, depth + 1, &inside);
			uses->all += inside.all;
			uses->alone += takes_parameters(macro) ? 0 : inside.alone;
		}
	}
}

static struct uses uses_in(const struct binding *binding, struct span span, const char *name)
{
	struct uses uses = { 0 };

	count_uses(binding, span, name, 0, &uses);
	return uses;
}

static struct uses uses_of(const struct binding *binding, const char *name)
{
	return uses_in(binding, body_of(binding->form), name);
}

/* A macro that names the body's parameters has to be copied with their values in it. */
static bool captures(const struct binding *binding, const struct definition *macro)
{
	for (const struct arg *arg = binding->form->op->args; arg->name; arg++)
		if (uses_in(binding, replacement_of(macro), arg->name).all)
			return !takes_parameters(macro);
	return false;
}

static const char *value_of(const struct binding *binding, const struct token *token)
{
	const struct op_form *form = binding->form;

	if (!token_is_plain_name(token))
		return NULL;
	for (size_t i = 0; form->op->args[i].name; i++)
		if (token_is(token, form->op->args[i].name))
			return binding->values[i] ?: form->op->args[i].name;
	if (form->yields && token_is(token, form->yields))
		return binding->yields ?: form->yields;
	if (form->tells && token_is(token, form->tells))
		return binding->tells ?: form->tells;
	return NULL;
}

/* A line ".field = parameter," says nothing if the value is zero. */
static bool is_zero_field(const struct binding *binding, const struct token *token)
{
	if (!token_is(token, ".") || !token->newlines || token_is(token - 1, "{") ||
	    !token_is(token + 2, "="))
		return false;

	const char *value = value_of(binding, token + 3);

	return value && (streq(value, "0") || streq(value, "NULL")) && token_is(token + 4, ",") &&
	       token[5].newlines;
}

/* If the op's TELLS() value is a local variable, no pointer to it is needed. */
static bool is_needless_star(const struct binding *binding, const struct token *token)
{
	const char *tells = binding->form->tells;

	return tells && binding->tells == tells && token_is(token, "*") &&
	       token_is(token + 1, tells);
}

static void copy_body(const struct binding *binding, struct span span, bool is_flat,
		      struct text *out)
{
	for_each_token(token, span) {
		const struct definition *macro =
			macro_named(binding->unit->sources, binding->form, token);
		const char *value = value_of(binding, token);

		if (is_zero_field(binding, token)) {
			token += 4;
			continue;
		}
		if (!is_flat)
			token_add_gap(token, out);
		else if (token->gap && token > span.begin && !token_is(token - 1, "("))
			text_puts(out, " ");
		if (value)
			text_puts(out, value);
		else if (macro && captures(binding, macro))
			copy_body(binding, replacement_of(macro), true, out);
		else if (!is_needless_star(binding, token))
			unit_spell(binding->unit, binding->form->definition->file, token, out);
	}
}

/* The body's one call or member, if that is all there is; else an empty span. */
static struct span sole_expression(const struct binding *binding)
{
	const struct op_form *form = binding->form;
	struct span body = body_of(form);
	struct span none = { 0 },
		    expression = { body.begin + token_is(body.begin, "return"), body.end - 1 };
	size_t brackets = 0;

	if (expression.begin->type != TOKEN_NAME ||
	    token_is_among(body.begin, " if for while switch "))
		return none;
	for (const struct token *at = expression.begin + 1; at < expression.end;
	     at = token_skip(at)) {
		if (!token_is_among(at, " ( -> . ") && !token_is_among(at - 1, " -> . "))
			return none;
		brackets += token_is(at, "(");
	}
	for (size_t i = 0; form->op->args[i].name; i++) {
		const struct arg *arg = &form->op->args[i];
		struct uses uses = uses_of(binding, arg->name);

		if (uses.alone < uses.all && (arg->type != ARG_HANDLE || arg->optional))
			return none;
	}
	if (form->yields &&
	    uses_of(binding, form->yields).alone < uses_of(binding, form->yields).all)
		return none;
	return brackets <= 1 && !form->tells ? expression : none;
}

static bool is_parameter(const struct binding *binding, size_t arg)
{
	return (binding->form->varying & BIT(arg)) &&
	       uses_of(binding, binding->form->op->args[arg].name).all;
}

/* A local variable that the body never reads would draw a warning. */
static bool keeps_told(const struct binding *binding)
{
	struct uses uses = uses_of(binding, binding->form->tells);

	return uses.dereferenced == uses.all && uses.written < uses.all;
}

static void separate(struct text *list)
{
	text_puts(list, list->length ? ", " : "");
}

static void write_outputs(struct binding *binding, struct text *parameters, struct text *locals)
{
	const struct op_form *form = binding->form;

	if (form->yields && uses_of(binding, form->yields).all) {
		auto_free char *pointer = xasprintf("*%s", form->yields);

		separate(parameters);
		op_form_declare(form, binding->unit, pointer, parameters);
	}
	if (!form->tells || !uses_of(binding, form->tells).all)
		return;
	if (keeps_told(binding)) {
		binding->tells = form->tells;
		text_printf(locals, "\n\tint %s = 0;", form->tells);
	} else {
		text_printf(locals, "\n\tint *%s = &(int){ 0 };", form->tells);
	}
}

/* Arguments that are the same in all its calls are written into the function. */
static void write_function(const struct op_form *form, struct unit *unit)
{
	const struct op *op = form->op;
	struct binding binding = { form, unit, { 0 }, NULL, NULL };
	auto_text parameters = { 0 }, locals = { 0 }, code = { 0 };
	auto_free char *name = xasprintf("do_%s", op->name);
	auto_names constants = { 0 };

	for (size_t i = 0; op->args[i].name; i++) {
		const struct arg *arg = &op->args[i];
		struct uses uses = uses_of(&binding, arg->name);

		if (is_parameter(&binding, i)) {
			separate(&parameters);
			declare(form, unit, type_of(arg), arg->name, &parameters);
		} else if (uses.all) {
			auto_free char *value =
				constant_text(form, unit, arg, form->sample.args[i]);

			names_add(&constants, value);
			if (uses.alone == uses.all) {
				binding.values[i] = constants.at[constants.count - 1];
				continue;
			}
			text_puts(&locals, "\n\t");
			declare(form, unit, type_of(arg), arg->name, &locals);
			text_printf(&locals, " = %s;", value);
		}
	}
	write_outputs(&binding, &parameters, &locals);

	bool is_void = token_is(token_argument(definition_start(form->definition) + 1, 1).begin,
				"RETURNS_NOTHING");

	text_puts(&code, "static ");
	declare(form, unit,
		op->fails == FAILS_no_handle ? op->makes->c_type :
		is_void			     ? "void" :
					       "int",
		name, &code);
	text_printf(&code, "(%s)\n{%s", parameters.data ?: "void", text_str(&locals));
	copy_body(&binding, body_of(form), false, &code);
	text_puts(&code, "\n}");
	unit_append(unit, code.data);
}

void op_form_call(struct op_form *form, struct unit *unit, const struct call *call,
		  char *const *variables, const char *made, struct text *out)
{
	auto_free char *address = xasprintf("&%s", made ?: "");
	struct binding binding = { form, unit, { 0 }, address, NULL };
	struct span expression = sole_expression(&binding);
	const struct arg *args = form->op->args;
	auto_names constants = { 0 };
	auto_text list = { 0 };

	sources_add_headers(unit->sources, form->definition->file, &unit->headers);
	for (size_t i = 0; args[i].name; i++) {
		if (expression.begin ? !uses_of(&binding, args[i].name).all :
				       !is_parameter(&binding, i))
			continue;

		auto_free char *value = call_handle(call, i) != NO_HANDLE ?
						xstrdup(variables[call->args[i]]) :
						constant_text(form, unit, &args[i], call->args[i]);

		names_add(&constants, value);
		binding.values[i] = constants.at[constants.count - 1];
		separate(&list);
		text_puts(&list, value);
	}
	if (expression.begin) {
		copy_body(&binding, expression, true, out);
		return;
	}
	if (!form->is_written)
		write_function(form, unit);
	form->is_written = true;
	if (form->yields && uses_of(&binding, form->yields).all) {
		separate(&list);
		text_puts(&list, address);
	}
	text_printf(out, "do_%s(%s)", form->op->name, text_str(&list));
}
