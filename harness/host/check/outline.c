#include "host/check/outline.h"

#include "base/token.h"

#define DEEPEST_BRANCH 32

struct reader {
	struct outline outline;
	/* The line of the token in hand, and where the statement and the file's item began. */
	uint32_t line, statement, item;
	unsigned int braces, brackets;
	bool is_in_function;
	/* Where each open branch began; 0 for an include guard. */
	uint32_t branches[DEEPEST_BRANCH];
	size_t depth;
	const struct token *previous;
};

bool path_is_c(const char *path)
{
	return ends_with(path, ".c") || ends_with(path, ".h");
}

static uint32_t count_line_ends(const char *text, size_t length)
{
	uint32_t count = 0;

	for (size_t i = 0; i < length; i++)
		count += text[i] == '\n';
	return count;
}

static void close_branch(struct reader *reader)
{
	uint32_t first = reader->depth ? reader->branches[--reader->depth % DEEPEST_BRANCH] : 0;

	for (uint32_t line = first + 1; first && line < reader->line; line++)
		if (!reader->outline.lines[line].branch.first)
			reader->outline.lines[line].branch =
				(struct line_range){ first, reader->line };
}

static void read_directive(struct reader *reader, const struct token *word)
{
	bool is_guard = token_is(word, "ifndef") && !reader->depth && token_is(word + 2, "#") &&
			token_is(word + 3, "define");

	if (token_is_among(word, " else elif endif "))
		close_branch(reader);
	if (token_is_among(word, " if ifdef ifndef else elif "))
		reader->branches[reader->depth++ % DEEPEST_BRANCH] = is_guard ? 0 : reader->line;
}

static void read_code(struct reader *reader, const struct token *token)
{
	struct outline_line *lines = reader->outline.lines;
	bool opens = token_is(token, "{"), closes = token_is(token, "}") && reader->braces;

	reader->statement = reader->statement ?: reader->line;
	reader->item = reader->item ?: reader->line;
	if (opens && !reader->braces)
		reader->is_in_function = token_is(reader->previous, ")");
	reader->braces += (unsigned int)(opens - closes);
	reader->brackets +=
		(unsigned int)(token_is(token, "(") - (token_is(token, ")") && reader->brackets));
	reader->previous = token;

	/* The head of an if or a loop runs more often than its body, so it ends a statement. */
	bool ends_head = token_is(token, ")") && token[1].newlines && token[1].type != TOKEN_MARK;

	if (reader->brackets ||
	    !(opens || closes || ends_head || token_is_among(token, " ; : else ")))
		return;
	for (uint32_t line = reader->statement; line <= reader->line; line++)
		lines[line].statement =
			(struct line_range){ lines[line].statement.first ?: reader->statement,
					     reader->line };
	reader->statement = 0;
	if (reader->braces || ends_head)
		return;
	for (uint32_t line = reader->item; closes && reader->is_in_function && line <= reader->line;
	     line++)
		lines[line].function = (struct line_range){ reader->item, reader->line };
	reader->item = 0;
}

struct outline outline_read(const char *text)
{
	struct span all;
	auto_free struct token *tokens = tokens_split(text, &all);
	size_t count = count_line_ends(text, strlen(text)) + 2;
	struct reader reader = { .outline = { xcalloc(count, sizeof(struct outline_line)), count },
				 .line = 1,
				 .previous = tokens };
	const struct token *directive = NULL;

	for_each_token(token, all) {
		reader.line += count_line_ends(token->text - token->gap, token->gap);

		struct outline_line *line = &reader.outline.lines[reader.line];

		if (token->newlines || token == all.begin)
			directive = token_is(token, "#") ? token + 1 : NULL;
		if (token == directive)
			read_directive(&reader, token);
		if (token->type != TOKEN_COMMENT) {
			/* In a directive, a line's end or a space can change the meaning. */
			bool is_spaced = directive && token == directive + 2 && token->gap;

			text_printf(&line->code, "%s%.*s %s", is_spaced ? " " : "",
				    (int)token->length, token->text,
				    directive && token[1].newlines ? "\n" : "");
			line->is_in_macro = directive && token_is(directive, "define");
		}
		if (token->type != TOKEN_COMMENT && !directive)
			read_code(&reader, token);
		reader.line += count_line_ends(token->text, token->length);
	}
	return reader.outline;
}

bool outline_has_code(const struct outline *outline, uint32_t number)
{
	return number < outline->count && outline->lines[number].code.length;
}

void outline_add_code(const struct outline *outline, uint32_t number, struct text *out)
{
	if (outline_has_code(outline, number))
		text_puts(out, outline->lines[number].code.data);
}

bool outline_has_same_code(const struct outline *one, const struct outline *other)
{
	auto_text first = { 0 }, second = { 0 };

	for (uint32_t number = 1; number < MAX(one->count, other->count); number++) {
		outline_add_code(one, number, &first);
		outline_add_code(other, number, &second);
	}
	return streq(text_str(&first), text_str(&second));
}

void outline_free(struct outline *outline)
{
	for (size_t i = 0; i < outline->count; i++)
		text_free(&outline->lines[i].code);
	free(outline->lines);
}
