#include "scenario/value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>

void constant_print(struct text *out, const struct constant *constant)
{
	for (const char *at = constant->name; *at; at++) {
		char lower = (char)tolower((unsigned char)*at);

		text_add(out, &lower, 1);
	}
}

void constants_print(struct text *out, const struct constant *constants, const char *separator)
{
	for (size_t i = 0; constants[i].name; i++) {
		text_puts(out, i ? separator : "");
		constant_print(out, &constants[i]);
	}
}

static int64_t all_flags(const struct constant *constants)
{
	int64_t all = 0;

	for (; constants->name; constants++)
		all |= constants->value;
	return all;
}

static bool number_is_constant(const struct arg *arg, int64_t number)
{
	if (arg->type == ARG_FLAGS)
		return !(number & ~all_flags(arg->constants));
	/* A choice that stands for a string has no number in the library. */
	return !arg->to_string && constant_by_value(arg->constants, number);
}

static int parse_constant(struct lexer *lexer, const struct arg *arg, int64_t *value)
{
	auto_text choices = { 0 };
	struct word word;
	int err = lexer_word(lexer, "a value", &word);

	if (err)
		return err;

	if (arg->to_string && word_is_null(word.text))
		SET_TEXT(word.text, "none");

	bool is_number = word_number(&word, value) == 0;
	char decimal[32];

	SET_TEXT(decimal, "%" PRId64, *value);
	for (const struct constant *constant = arg->constants; constant->name; constant++) {
		if (strcasecmp(is_number ? decimal : word.text, constant->name) == 0 ||
		    (constant->c_name && strcasecmp(word.text, constant->c_name) == 0)) {
			*value = constant->value;
			return 0;
		}
	}
	if (is_number && number_is_constant(arg, *value))
		return 0;
	constants_print(&choices, arg->constants, ", ");
	return lexer_fail(lexer, "'%s' is not a value of %s; use %s", word.text, arg->name,
			  choices.data);
}

static int parse_flags(struct lexer *lexer, const struct arg *arg, int64_t *value)
{
	*value = 0;
	do {
		int64_t flag = 0;
		int err = parse_constant(lexer, arg, &flag);

		if (err)
			return err;
		*value |= flag;
	} while (lexer_take(lexer, '|'));
	return 0;
}

static int parse_number(struct lexer *lexer, const struct arg *arg, int64_t *value)
{
	int64_t least = arg->type == ARG_RANGE ? arg->least : INT_MIN;
	int64_t most = arg->type == ARG_RANGE ? arg->most : INT_MAX;
	struct word word;
	int err = lexer_word(lexer, "a number", &word);

	if (err)
		return err;
	if (word_number(&word, value) || *value < least || *value > most)
		return lexer_fail(lexer,
				  "%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
				  arg->name, least, most, word.text);
	return 0;
}

int value_parse(struct lexer *lexer, const struct arg *arg, int64_t *value)
{
	if (arg->type == ARG_CHOICE)
		return parse_constant(lexer, arg, value);
	if (arg->type == ARG_FLAGS)
		return parse_flags(lexer, arg, value);
	return parse_number(lexer, arg, value);
}

static void print_flags(struct text *out, const struct constant *constants, int64_t value)
{
	const char *separator = "";

	for (; constants->name; constants++) {
		if (constants->value && (value & constants->value) == constants->value) {
			text_puts(out, separator);
			constant_print(out, constants);
			value &= ~constants->value;
			separator = "|";
		}
	}
	if (value || !*separator)
		text_printf(out, "%s%" PRId64, separator, value);
}

void value_print(struct text *out, const struct arg *arg, int64_t value)
{
	const struct constant *constant = constant_by_value(arg->constants, value);

	if (arg->type == ARG_FLAGS)
		print_flags(out, arg->constants, value);
	else if (constant)
		constant_print(out, constant);
	else
		text_printf(out, "%" PRId64, value);
}
