#include "triage/export/cut/body.h"

#include <inttypes.h>

#include "scenario/scenario.h"

#define DEEPEST_MACRO 8

static const struct definition *macro_named(const struct body *body, const struct token *token)
{
	const struct symbol *symbol = sources_resolve(body->output->sources, body->file, token);

	return symbol && symbol->definition->type == DEFINES_MACRO ? symbol->definition : NULL;
}

static struct span replacement_of(const struct definition *macro)
{
	return (struct span){ macro->body, macro->whole.end };
}

/* Finds the name in YIELDS(kind, name) or TELLS(name, list). */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static char *find_output(const struct body *body, struct span row, const char *item,
			 size_t position, int depth)
{
	char *name = NULL;

	for (const struct token *token = row.begin; !name && token < row.end; token++) {
		const struct definition *macro = macro_named(body, token);

		if (token_is(token, item) && token_is(token + 1, "("))
			name = token_string(token_argument(token + 1, position).begin);
		else if (macro && depth < DEEPEST_MACRO)
			name = find_output(body, replacement_of(macro), item, position, depth + 1);
	}
	return name;
}

int body_arg(const struct body *body, const struct token *token)
{
	if (!token_is_plain_name(token))
		return -1;
	for (int i = 0; body->op->args[i].name; i++)
		if (token_is(token, body->op->args[i].name))
			return i;
	if (body->yields && token_is(token, body->yields))
		return YIELDS_INDEX;
	return body->tells && token_is(token, body->tells) ? TELLS_INDEX : -1;
}

/* Returns whether @span names an argument. A macro that does is written out, on one line. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static bool expand(const struct body *body, struct span span, int depth, struct text *out)
{
	bool names_arg = false;

	for_each_token(token, span) {
		const struct definition *macro = macro_named(body, token);
		auto_text inside = { 0 };
		bool captures = macro && depth < DEEPEST_MACRO && !token_is(macro->body - 1, ")") &&
				expand(body, replacement_of(macro), depth + 1, &inside);

		if (!depth)
			token_add_gap(token, out);
		else if (token->gap && token > span.begin && !token_is(token - 1, "("))
			text_puts(out, " ");
		if (captures)
			text_puts(out, inside.data);
		else
			text_add(out, token->text, token->length);
		names_arg |= captures || body_arg(body, token) >= 0;
	}
	return names_arg;
}

struct body body_open(struct output *output, const struct op *op, const struct symbol *symbol)
{
	const struct definition *definition = symbol->definition;
	struct body body = { .output = output, .op = op, .file = definition->file };
	struct span row = { symbol->name + 1, definition->body };
	struct text text = { 0 };

	body.yields = find_output(&body, row, "YIELDS", 1, 0);
	body.tells = find_output(&body, row, "TELLS", 0, 0);
	text_puts(&text, "");
	expand(&body, (struct span){ definition->body + 1, definition->whole.end - 1 }, 0, &text);
	body.text = text.data;
	body.tokens = tokens_split(body.text, &body.all);
	return body;
}

const struct token *span_find(struct span span, const char *words)
{
	const struct token *at = span.begin;

	while (at < span.end && !token_is_among(at, words))
		at = token_skip(at);
	return MIN(at, span.end);
}

static bool read_constant(const struct arg *arg, struct span span, int64_t *value)
{
	auto_text text = { 0 };
	char *end;

	span_add_flat(span, &text);
	for (const struct constant *at = arg->constants; at && at->name; at++) {
		*value = at->value;
		if (at->c_name && streq(at->c_name, text_str(&text)))
			return true;
	}
	*value = strtoll(text_str(&text), &end, 0);
	return text.length && !*end && arg->type != ARG_HANDLE && !arg->to_string;
}

/* Knows "x", "!x", "x == C", "x != C" and "x & C". A string's or a handle's value is 0 or 1. */
static struct test read_test(const struct body *body, struct span span)
{
	const struct test open = { .type = TEST_OPEN };
	bool has_not = token_is(span.begin, "!");

	span.begin += has_not;

	bool is_enclosed = token_is(span.begin, "(") && token_skip(span.begin) == span.end;

	span = (struct span){ span.begin + is_enclosed, span.end - is_enclosed };

	struct test test = { .type = TEST_EQUALS, .arg = body_arg(body, span.begin) };
	const struct token *sign = span.begin + 1;

	if (test.arg < 0 || test.arg >= MAX_ARGS)
		return open;
	test.is_negated = !has_not;
	if (sign == span.end)
		return test;
	if ((has_not && !is_enclosed) || !token_is_among(sign, " == != & ") ||
	    !read_constant(&body->op->args[test.arg], (struct span){ sign + 1, span.end },
			   &test.value))
		return open;
	test.type = token_is(sign, "&") ? TEST_HAS_BITS : TEST_EQUALS;
	test.is_negated = token_is(sign, "!=") != has_not;
	return test;
}

bool body_read_tests(const struct body *body, struct span condition, struct text *members)
{
	bool needs_any = span_find(condition, " || ") < condition.end, bears = false;
	struct output *output = body->output;
	auto_text tests = { 0 };

	if (span_find(condition, " ? = ") < condition.end)
		return false;
	for (struct span part = condition; part.begin < condition.end; part.begin = part.end + 1) {
		part.end = span_find((struct span){ part.begin, condition.end },
				     needs_any ? " || " : " && ");

		struct test test = read_test(body, part);

		bears |= test.type != TEST_OPEN;
		text_printf(&tests, "{ %d, %d, %d, %" PRId64 " }, ", test.type, test.is_negated,
			    test.arg, test.value);
	}
	if (!bears)
		return false;
	text_printf(&output->arrays, "static const struct test tests_%zu[] = { %s{ 0 } };\n",
		    output->array_count, tests.data);
	text_printf(members, "PIECE_CHOICE, .tests = tests_%zu, .needs_any = %d",
		    output->array_count++, needs_any);
	return true;
}

void body_free(struct body *body)
{
	free(body->yields);
	free(body->tells);
	free(body->text);
	free(body->tokens);
	names_free(&body->locals);
}
