#include "triage/export/cut/source.h"

#include <ctype.h>

#define KIT_DIR "triage/export/kit/"
#define INCLUDE_DIR "harness/"
#define UTIL_HEADER "harness/base/util.h"

static void add_symbol(struct source_file *file, const struct token *name, bool is_tag)
{
	*APPEND(file->symbols, file->symbol_count) =
		(struct symbol){ name, is_tag, &file->definitions[file->definition_count] };
}

static void add_include(struct source_file *file, struct span target)
{
	auto_text name = { 0 };

	if (target.begin->type == TOKEN_LITERAL) {
		text_add(&name, target.begin->text + 1, target.begin->length - 2);
		names_add(&file->includes, name.data);
	} else {
		span_add_flat(target, &name);
		names_add(&file->headers, name.data);
	}
}

static const struct token *read_directive(struct source_file *file, const struct token *hash,
					  struct definition *definition)
{
	const struct token *end = hash + 1;

	while (end->type != TOKEN_END && !end->newlines)
		end++;
	if (token_is(hash + 1, "include"))
		add_include(file, (struct span){ hash + 2, end });
	if (token_is(hash + 1, "define")) {
		bool has_parameters = token_is(hash + 3, "(") && !hash[3].gap;

		definition->type = DEFINES_MACRO;
		definition->body = has_parameters ? token_skip(hash + 3) : hash + 3;
		add_symbol(file, hash + 2, false);
	}
	return end;
}

static void read_tagged_type(struct source_file *file, const struct token *keyword)
{
	const struct token *brace = keyword + 1 + (keyword[1].type == TOKEN_NAME);

	if (!token_is(brace, "{"))
		return;
	if (brace > keyword + 1)
		add_symbol(file, keyword + 1, true);
	for (const struct token *at = brace + 1, *last = brace, *end = token_skip(brace);
	     token_is(keyword, "enum") && at < end; at = token_skip(at)) {
		if (at->type == TOKEN_NAME && token_is_among(last, " { , "))
			add_symbol(file, at, false);
		last = at->type == TOKEN_COMMENT ? last : at;
	}
}

static bool is_declared_name(const struct token *token, bool in_typedef)
{
	return token_is_plain_name(token) &&
	       (token_is_among(token + 1, " = , ; [ MAYBE_UNUSED ") ||
		(in_typedef && token_is(token + 1, "(") && !token_is(token + 2, "*")));
}

/* The names that a declaration of variables or types introduces. */
static void read_declarators(struct source_file *file, struct span span)
{
	bool in_value = false;

	for (const struct token *at = span.begin; at < span.end; at = token_skip(at)) {
		in_value = token_is(at, "=") || (in_value && !token_is(at, ","));
		if (in_value)
			continue;
		if (token_is_among(at, " struct union enum "))
			read_tagged_type(file, at);
		else if (token_is(at, "(") && token_is(at + 1, "*") && token_is(at + 3, ")"))
			add_symbol(file, at + 2, false);
		else if (is_declared_name(at, token_is(span.begin, "typedef")))
			add_symbol(file, at, false);
	}
}

/* One declaration, function, op or other use of a macro. */
static const struct token *read_item(struct source_file *file, const struct token *first,
				     struct definition *definition)
{
	bool is_macro_use = isupper((unsigned char)*first->text) && token_is(first + 1, "(");
	const struct token *at = first, *previous = first;
	bool has_value = false;

	for (; at->type != TOKEN_END && !token_is(at, ";"); previous = at, at = token_skip(at)) {
		has_value |= token_is(at, "=");
		if (has_value || !token_is(at, "{") || !token_is(previous, "("))
			continue;
		definition->type = is_macro_use ? DEFINES_OP : DEFINES_FUNCTION;
		definition->body = at;
		if (!is_macro_use || token_is(first, "OP"))
			add_symbol(file, is_macro_use ? first + 2 : previous - 1, false);
		return token_skip(at);
	}
	at += at->type != TOKEN_END;
	if (!is_macro_use && !token_is(first, "extern"))
		read_declarators(file, (struct span){ first, at });
	return at;
}

static void index_file(struct source_file *file, const struct carried_source *carried)
{
	file->path = carried->path;
	file->tokens = tokens_split(carried->text, &file->all);
	/* Symbols point into this, so it must not move. No definition has under three tokens. */
	file->definitions = xcalloc((size_t)(file->all.end - file->all.begin) / 3 + 1,
				    sizeof(*file->definitions));
	for (const struct token *at = file->all.begin; at < file->all.end;) {
		struct definition *definition = &file->definitions[file->definition_count];
		bool has_comment =
			at[-1].type == TOKEN_COMMENT && at[-1].newlines && at->newlines == 1;
		size_t symbols = file->symbol_count;

		*definition = (struct definition){ .file = file, .whole.begin = at - has_comment };
		if (at->type == TOKEN_COMMENT)
			at++;
		else if (token_is(at, "#"))
			at = read_directive(file, at, definition);
		else
			at = read_item(file, at, definition);
		definition->whole.end = at;
		file->definition_count += file->symbol_count > symbols;
	}
}

struct sources sources_index(const struct carried_source *carried)
{
	struct sources sources = { 0 };

	while (carried[sources.count].path)
		sources.count++;
	sources.files = xcalloc(sources.count, sizeof(*sources.files));
	for (size_t i = 0; i < sources.count; i++)
		index_file(&sources.files[i], &carried[i]);
	return sources;
}

void sources_free(struct sources *sources)
{
	for (size_t i = 0; i < sources->count; i++) {
		struct source_file *file = &sources->files[i];

		names_free(&file->headers);
		names_free(&file->includes);
		free(file->tokens);
		free(file->definitions);
		free(file->symbols);
	}
	free(sources->files);
}

const struct source_file *sources_file(const struct sources *sources, const char *path)
{
	for (size_t i = 0; i < sources->count; i++) {
		const char *own = sources->files[i].path;

		if (streq(own, path) ||
		    (starts_with(own, INCLUDE_DIR) && streq(own + strlen(INCLUDE_DIR), path)))
			return &sources->files[i];
	}
	return NULL;
}

bool source_is_kit(const struct source_file *file)
{
	return starts_with(file->path, KIT_DIR);
}

const struct symbol *sources_op(const struct sources *sources, const char *name)
{
	for (const struct source_file *file = sources->files;
	     file < sources->files + sources->count; file++)
		for (size_t i = 0; i < file->symbol_count; i++)
			if (file->symbols[i].definition->type == DEFINES_OP &&
			    token_is(file->symbols[i].name, name))
				return &file->symbols[i];
	return NULL;
}

static const struct symbol *find_in_file(const struct source_file *file, const struct token *name)
{
	for (size_t i = 0; i < file->symbol_count; i++) {
		const struct symbol *symbol = &file->symbols[i];
		enum definition_type type = symbol->definition->type;

		if (symbol->name->length != name->length || type == DEFINES_OP ||
		    memcmp(symbol->name->text, name->text, name->length) != 0 ||
		    symbol->is_tag != token_is_among(name - 1, " struct union enum "))
			continue;
		/* A name that follows a type declares a variable or a member, and is not a use. */
		if (type != DEFINES_FUNCTION || name[-1].type != TOKEN_NAME ||
		    token_is(name + 1, "(") || token_is(name - 1, "return"))
			return symbol;
	}
	return NULL;
}

static const struct symbol *find_visible(const struct sources *sources,
					 const struct source_file *file, const struct token *name)
{
	const struct symbol *symbol = find_in_file(file, name);

	for (size_t i = 0; !symbol && i < file->includes.count; i++) {
		const struct source_file *header = sources_file(sources, file->includes.at[i]);

		symbol = header ? find_visible(sources, header, name) : NULL;
	}
	return symbol;
}

const struct symbol *sources_in_kit(const struct sources *sources, const struct token *name)
{
	const struct symbol *symbol = NULL;

	for (size_t i = 0; !symbol && i < sources->count; i++)
		if (source_is_kit(&sources->files[i]))
			symbol = find_in_file(&sources->files[i], name);
	return symbol;
}

const struct symbol *sources_in_plain_kit(const struct sources *sources, const struct token *name)
{
	const struct symbol *symbol = NULL;

	for (size_t i = 0; !symbol && i < sources->count; i++)
		if (starts_with(sources->files[i].path, KIT_DIR "plain/"))
			symbol = find_in_file(&sources->files[i], name);
	return symbol;
}

const struct token *definition_start(const struct definition *definition)
{
	return definition->whole.begin + (definition->whole.begin->type == TOKEN_COMMENT);
}

bool definition_is_external(const struct definition *definition)
{
	return definition->type == DEFINES_FUNCTION && !source_is_kit(definition->file) &&
	       !token_is(definition_start(definition), "static");
}

/* The function of another file that @name calls. */
static const struct symbol *find_external(const struct sources *sources, const struct token *name)
{
	for (size_t i = 0; token_is(name + 1, "(") && i < sources->count; i++) {
		const struct symbol *symbol = find_in_file(&sources->files[i], name);

		if (symbol && definition_is_external(symbol->definition))
			return symbol;
	}
	return NULL;
}

const struct symbol *sources_resolve(const struct sources *sources, const struct source_file *file,
				     const struct token *name)
{
	if (name->type != TOKEN_NAME || token_is_among(name - 1, " . -> "))
		return NULL;
	if (source_is_kit(file))
		return sources_in_kit(sources, name)		 ?:
			       find_visible(sources, file, name) ?:
								   find_external(sources, name);

	const struct source_file *util = sources_file(sources, UTIL_HEADER);
	const struct symbol *symbol = find_visible(sources, file, name);

	symbol = symbol ?: util ? find_in_file(util, name) : NULL;
	if (symbol || !token_is(name + 1, "("))
		return symbol;
	/* The kit has a plain twin of each function that a body calls in the agent. */
	return find_external(sources, name) ?: sources_in_kit(sources, name);
}

void sources_add_headers(const struct sources *sources, const struct source_file *file,
			 struct names *headers)
{
	for (size_t i = 0; !streq(file->path, UTIL_HEADER) && i < file->headers.count; i++)
		if (!names_contain(headers, file->headers.at[i]))
			names_add(headers, file->headers.at[i]);
	for (size_t i = 0; i < file->includes.count; i++) {
		const struct source_file *header = sources_file(sources, file->includes.at[i]);

		if (header)
			sources_add_headers(sources, header, headers);
	}
}
