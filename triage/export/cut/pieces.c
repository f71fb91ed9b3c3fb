#include "triage/export/cut/pieces.h"

/* NOLINTBEGIN(misc-no-recursion): C nests, and each level takes fewer tokens. */

#define ENDS_EXPRESSION " , ; ) ] } "

static void cut(struct body *body, struct span span, bool with_gap, struct list *list);
static void cut_plainly(struct body *body, const struct token *token, struct span span,
			struct list *list);

static size_t cut_list(struct body *body, struct span span, bool with_gap)
{
	struct list list = { 0 };

	cut(body, span, with_gap, &list);
	return list_finish(body->output, &list);
}

size_t pieces_cut_expression(struct body *body, struct span span)
{
	return cut_list(body, span, false);
}

/* Whether no brackets or braces are around it. */
static bool is_at_top(const struct body *body, const struct token *token)
{
	const struct token *at = body->all.begin;

	while (at < token)
		at = token_skip(at);
	return at == token;
}

static bool starts_statement(const struct token *token)
{
	return token[-1].type == TOKEN_END || token[-1].type == TOKEN_COMMENT ||
	       token_is_among(token - 1, " ; { } ");
}

static const struct token *statement_end(struct span span)
{
	const struct token *at = span.begin;

	if (token_is(at, "{"))
		return token_skip(at);
	if (!token_is_among(at, " if for while switch "))
		return MIN(span_find(span, " ; ") + 1, span.end);

	const struct token *end = statement_end((struct span){ token_skip(at + 1), span.end });

	return token_is(at, "if") && token_is(end, "else") ?
		       statement_end((struct span){ end + 1, span.end }) :
		       end;
}

/* The statements of a branch, in the place of their if. */
static size_t cut_unwrapped(struct body *body, struct span branch)
{
	bool is_block = token_is(branch.begin, "{");
	struct list list = { 0 };

	if (branch.begin < branch.end)
		list_add(&list, "PIECE_UNWRAPPED, .inner = list_%zu",
			 cut_list(body,
				  (struct span){ branch.begin + is_block, branch.end - is_block },
				  true));
	return list_finish(body->output, &list);
}

static size_t cut_with_else(struct body *body, const struct token *keyword, struct span branch)
{
	struct list list = { 0 };

	token_add_gap(keyword, &list.text);
	text_puts(&list.text, "else");
	cut(body, branch, true, &list);
	return list_finish(body->output, &list);
}

/* @lead is the if, or the else before it. Returns where the statement ends; NULL if it is no
 * choice. */
static const struct token *cut_if(struct body *body, const struct token *lead, struct span span,
				  struct list *list)
{
	const struct token *keyword = span.begin, *open = keyword + 1;
	struct span then = { token_skip(open), NULL }, otherwise = { NULL, statement_end(span) };
	struct list whole = { 0 };
	auto_text members = { 0 };

	if (!body_read_tests(body, (struct span){ open + 1, then.begin - 1 }, &members))
		return NULL;
	then.end = statement_end((struct span){ then.begin, span.end });
	otherwise.begin = MIN(then.end + 1, otherwise.end);
	token_add_gap(lead, &whole.text);
	text_puts(&whole.text, lead == keyword ? "if" : "else if");
	cut(body, (struct span){ open, otherwise.end }, true, &whole);
	text_printf(&members, ", .inner = list_%zu", list_finish(body->output, &whole));
	if (lead != keyword) {
		list_add(list, "%s, .then = list_%zu, .otherwise = list_%zu", members.data,
			 cut_with_else(body, lead, then),
			 cut_list(body, (struct span){ then.end, otherwise.end }, true));
		return otherwise.end;
	}

	struct list rest = { 0 };
	bool is_chain = otherwise.begin < otherwise.end && token_is(otherwise.begin, "if");

	if (is_chain) {
		token_add_gap(lead, &rest.text);
		cut(body, otherwise, false, &rest);
	}
	list_add(list, "%s, .then = list_%zu, .otherwise = list_%zu, .then_returns = %d",
		 members.data, cut_unwrapped(body, then),
		 is_chain ? list_finish(body->output, &rest) : cut_unwrapped(body, otherwise),
		 token_is(then.begin, "return") && span.end == body->all.end &&
			 is_at_top(body, lead));
	return otherwise.end;
}

static bool starts_expression(const struct token *token)
{
	return token_is_among(token - 1, " ( , = { return ");
}

static const struct token *colon_of(struct span span)
{
	const struct token *at = span_find(span, " ? : ");

	for (int open = 0; at < span.end && (open += token_is(at, "?") ? 1 : -1) >= 0;)
		at = span_find((struct span){ at + 1, span.end }, " ? : ");
	return at;
}

static size_t list_of_text(struct body *body, const char *text)
{
	struct list list = { 0 };

	text_puts(&list.text, text);
	return list_finish(body->output, &list);
}

/* "test ? a : b", "test ?: b", or a comparison on its own. */
static const struct token *cut_conditional(struct body *body, struct span span, struct list *list)
{
	const struct token *end = span_find(span, ENDS_EXPRESSION);
	const struct token *mark = span_find((struct span){ span.begin, end }, " ? ");
	struct span test = { span.begin, mark };
	bool is_comparison = mark == end && end == span.begin + 3 && token_is(span.begin + 1, "==");
	struct list whole = { 0 };
	auto_text members = { 0 };

	if ((mark == end && !is_comparison) || !body_read_tests(body, test, &members))
		return NULL;

	const struct token *colon = is_comparison ? end : colon_of((struct span){ mark + 1, end });
	struct span then = colon == mark + 1 ? test : (struct span){ mark + 1, colon };

	cut_plainly(body, span.begin, span, &whole);
	cut(body, (struct span){ span.begin + 1, end }, true, &whole);
	list_add(list, "%s, .inner = list_%zu, .then = list_%zu, .otherwise = list_%zu",
		 members.data, list_finish(body->output, &whole),
		 is_comparison ? list_of_text(body, "1") : cut_list(body, then, false),
		 is_comparison ? list_of_text(body, "0") :
				 cut_list(body, (struct span){ colon + 1, end }, false));
	return end;
}

static const struct token *cut_field(struct body *body, struct span span, struct list *list)
{
	const struct token *dot = span.begin;
	struct list field = { 0 };

	if (!token_is(dot, ".") || !token_is_among(dot - 1, " { , ") || !token_is(dot + 2, "=") ||
	    body_arg(body, dot + 3) < 0 || !token_is_among(dot + 4, " , } "))
		return NULL;
	span.end = dot + 4 + token_is(dot + 4, ",");
	for_each_token(token, span) {
		token_add_gap(token, &field.text);
		cut_plainly(body, token, span, &field);
	}
	list_add(list, "PIECE_FIELD, .index = %d, .inner = list_%zu", body_arg(body, dot + 3),
		 list_finish(body->output, &field));
	return span.end;
}

static const struct token *cut_address(struct body *body, struct span span, struct list *list)
{
	const struct token *name = span.begin;
	const struct symbol *macro = sources_resolve(body->output->sources, body->file, name);
	bool is_length = token_is(name, "ADDRESS_LENGTH");

	if (!(is_length || token_is(name, "SOCKET_ADDRESS")) || body_arg(body, name + 2) < 0)
		return NULL;
	output_need(body->output, macro);
	list_add(list, "%s, .index = %d, .inner = list_%zu",
		 is_length ? "PIECE_ADDRESS_LENGTH" : "PIECE_ADDRESS", body_arg(body, name + 2),
		 is_length ? list_of_text(body, "") :
			     cut_list(body, token_argument(name + 1, 1), false));
	return token_skip(name + 1);
}

/* A call of rdma-core or of the C library may have an effect, and so has to stay. */
static bool calls_only_helpers(const struct body *body, struct span span)
{
	for_each_token(token, span)
		if (token_is_plain_name(token) && token_is(token + 1, "(") &&
		    !token_is(token, "sizeof") &&
		    !sources_resolve(body->output->sources, body->file, token))
			return false;
	return true;
}

/* The name that a statement declares, if it declares just one; else NULL. */
static const struct token *declared_by(struct span statement)
{
	const struct token *after = span_find(statement, " = [ ; ( , -> . ");

	return token_is_among(after, " = [ ; ") && after >= statement.begin + 2 &&
			       statement.begin->type == TOKEN_NAME &&
			       !token_is_among(statement.begin, " return else do goto ") &&
			       after[-1].type == TOKEN_NAME &&
			       span_find(statement, " , ") == statement.end ?
		       after - 1 :
		       NULL;
}

/* A declaration at the top of the body, or a statement that only sets what the op tells. */
static const struct token *cut_write(struct body *body, struct span span, struct list *list)
{
	struct span statement = { span.begin, statement_end(span) };
	const struct token *name = is_at_top(body, span.begin) ? declared_by(statement) : NULL;
	bool sets_told = token_is(span.begin, "*") &&
			 body_arg(body, span.begin + 1) == TELLS_INDEX &&
			 token_is(span.begin + 2, "=");
	struct list inner = { 0 };

	if (!(name || sets_told) || !calls_only_helpers(body, statement) ||
	    body->locals.count == YIELDS_INDEX)
		return NULL;

	const struct token *value = sets_told ? span.begin + 2 : name + 1;

	for (const struct token *token = span.begin; token < value; token++) {
		token_add_gap(token, &inner.text);
		if (token + 1 == value)
			text_add(&inner.text, token->text, token->length);
		else
			cut_plainly(body, token, span, &inner);
	}
	cut(body, (struct span){ value, statement.end }, true, &inner);
	list_add(list, "PIECE_WRITE, .index = %zu, .inner = list_%zu",
		 sets_told ? TELLS_INDEX : body->locals.count, list_finish(body->output, &inner));
	if (name)
		*APPEND(body->locals.at, body->locals.count) = token_string(name);
	return statement.end;
}

/* A whole argument or a whole right-hand side. A branch of a choice becomes one. */
static bool stands_alone(const struct token *token, struct span span)
{
	if (token == span.begin && token + 1 == span.end)
		return true;
	if (!token_is_among(token + 1, " , ) } ; "))
		return false;
	if (token_is(token - 1, "("))
		return token[-2].type == TOKEN_NAME &&
		       !token_is_among(token - 2, " if while switch sizeof typeof ");
	return token_is_among(token - 1, " = , { return ");
}

static void cut_plainly(struct body *body, const struct token *token, struct span span,
			struct list *list)
{
	int arg = body_arg(body, token);

	for (size_t i = 0; token_is_plain_name(token) && i < body->locals.count; i++)
		if (token_is(token, body->locals.at[i]))
			list_add(list, "PIECE_READ, .index = %zu", i);
	if (arg == TELLS_INDEX)
		list_add(list, "PIECE_READ, .index = %d", arg);
	if (arg >= 0)
		list_add(list, "PIECE_ARG, .index = %d, .stands_alone = %d", arg,
			 stands_alone(token, span));
	else
		list_add_token(body->output, list, body->file, token);
}

/* These bring the blanks before them, so that nothing is left where one is dropped. */
static const struct token *cut_droppable(struct body *body, struct span span, struct list *list)
{
	const struct token *token = span.begin;
	bool is_first = starts_statement(token);

	if (token_is(token, "else") && token_is(token + 1, "if"))
		return cut_if(body, token, (struct span){ token + 1, span.end }, list);
	if (token_is(token, "if"))
		return is_first ? cut_if(body, token, span, list) : NULL;
	return cut_field(body, span, list) ?: is_first ? cut_write(body, span, list) : NULL;
}

static void cut(struct body *body, struct span span, bool with_gap, struct list *list)
{
	for (const struct token *token = span.begin, *next; token < span.end; token = next) {
		struct span rest = { token, span.end };
		bool has_gap = with_gap || token > span.begin;

		next = has_gap ? cut_droppable(body, rest, list) : NULL;
		if (next)
			continue;
		if (has_gap)
			token_add_gap(token, &list->text);
		next = starts_expression(token) ? cut_conditional(body, rest, list) : NULL;
		next = next ?: cut_address(body, rest, list);
		if (!next)
			cut_plainly(body, token, span, list);
		next = next ?: token + 1;
	}
}

size_t pieces_cut_body(struct body *body)
{
	return cut_list(body, body->all, true);
}

/* NOLINTEND(misc-no-recursion) */
