#include "base/token.h"

#include <ctype.h>

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

static const char *skip_gap(const char *at, unsigned int *newlines)
{
	for (;; at++) {
		if (at[0] == '\\' && at[1] == '\n')
			at++;
		else if (isspace((unsigned char)*at))
			*newlines += *at == '\n';
		else
			return at;
	}
}

static size_t quoted_length(const char *at)
{
	size_t length = 1;

	while (at[length] && at[length] != *at)
		length += at[length] == '\\' && at[length + 1] ? 2 : 1;
	return length + !!at[length];
}

static void read_token(const char *at, struct token *token)
{
	token->text = at;
	if (!*at) {
		token->type = TOKEN_END;
	} else if (starts_with(at, "/*")) {
		const char *end = strstr(at + 2, "*/");

		token->type = TOKEN_COMMENT;
		token->length = end ? (size_t)(end + 2 - at) : strlen(at);
	} else if (starts_with(at, "//")) {
		token->type = TOKEN_COMMENT;
		token->length = strcspn(at, "\n");
	} else if (*at == '"' || *at == '\'') {
		token->type = TOKEN_LITERAL;
		token->length = quoted_length(at);
	} else if (is_name_byte(*at)) {
		token->type = isdigit((unsigned char)*at) ? TOKEN_LITERAL : TOKEN_NAME;
		while (is_name_byte(at[token->length]))
			token->length++;
	} else {
		bool is_pair = starts_with(at, "->") ||
			       (at[1] == '=' && strchr("=!<>+-*/%&|^", *at)) ||
			       (at[1] == *at && strchr("+-&|#", *at));

		token->type = TOKEN_MARK;
		token->length = is_pair ? 2 : 1;
	}
}

struct token *tokens_split(const char *text, struct span *all)
{
	struct token *tokens = NULL, *token;
	size_t count = 0;

	APPEND(tokens, count)->text = text;
	do {
		token = APPEND(tokens, count);
		read_token(skip_gap(text, &token->newlines), token);
		token->gap = (size_t)(token->text - text);
		text = token->text + token->length;
	} while (token->type != TOKEN_END);
	*all = (struct span){ tokens + 1, token };
	return tokens;
}

bool token_is(const struct token *token, const char *text)
{
	return strncmp(token->text, text, token->length) == 0 && !text[token->length];
}

bool token_is_among(const struct token *token, const char *words)
{
	for (const char *at = words; token->length && (at = strchr(at, *token->text)); at++)
		if (at > words && at[-1] == ' ' && strncmp(at, token->text, token->length) == 0 &&
		    at[token->length] == ' ')
			return true;
	return false;
}

bool token_is_plain_name(const struct token *token)
{
	return token->type == TOKEN_NAME && !token_is_among(token - 1, " . -> struct union enum ");
}

const struct token *token_skip(const struct token *token)
{
	for (int depth = 0; token->type != TOKEN_END;) {
		if (token->type == TOKEN_MARK)
			depth += !!strchr("([{", *token->text) - !!strchr(")]}", *token->text);
		token++;
		if (depth <= 0)
			break;
	}
	return token;
}

struct span token_argument(const struct token *open, size_t index)
{
	const struct token *close = token_skip(open) - 1;
	struct span item = { open, open };

	do {
		item.begin = item.end = MIN(item.end + 1, close);
		while (item.end < close && !token_is(item.end, ","))
			item.end = token_skip(item.end);
	} while (index--);
	return item;
}

char *token_string(const struct token *token)
{
	return xasprintf("%.*s", (int)token->length, token->text);
}

void token_add_gap(const struct token *token, struct text *out)
{
	text_add(out, token->text - token->gap, token->gap);
}

void span_add_flat(struct span span, struct text *out)
{
	for_each_token(token, span)
		text_printf(out, "%s%.*s", token->gap && token > span.begin ? " " : "",
			    (int)token->length, token->text);
}
