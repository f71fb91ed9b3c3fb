#include "triage/export/cut/output.h"

#include <stdarg.h>

void add_string(struct text *out, const char *string)
{
	text_puts(out, string ? "\"" : "NULL");
	for (const char *at = string; at && *at; at++)
		text_printf(out, *at < ' ' || strchr("\"\\?", *at) ? "\\%03o" : "%c",
			    (unsigned char)*at);
	text_puts(out, string ? "\"" : "");
}

void add_headers(const struct output *output, const struct source_file *file, struct text *out)
{
	auto_names headers = { 0 };

	sources_add_headers(output->sources, file, &headers);
	text_puts(out, "\" ");
	for (size_t i = 0; i < headers.count; i++)
		text_printf(out, "%s ", headers.at[i]);
	text_puts(out, "\"");
}

static void flush_text(struct list *list)
{
	if (!list->text.length)
		return;
	text_puts(&list->items, "\t{ PIECE_TEXT, .text = ");
	add_string(&list->items, list->text.data);
	text_puts(&list->items, " },\n");
	text_clear(&list->text);
}

void list_add(struct list *list, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	auto_free char *members = xvasprintf(format, arguments);
	va_end(arguments);
	flush_text(list);
	text_printf(&list->items, "\t{ %s },\n", members);
}

size_t list_finish(struct output *output, struct list *list)
{
	flush_text(list);
	text_printf(&output->arrays, "static const struct piece list_%zu[] = {\n%s\t{ 0 }\n};\n",
		    output->array_count, text_str(&list->items));
	text_free(&list->items);
	text_free(&list->text);
	return output->array_count++;
}

static bool is_taken(const struct output *output, const char *name)
{
	struct span all;
	auto_free struct token *tokens = tokens_split(name, &all);

	for (size_t i = 0; i < output->name_count; i++)
		if (!output->names[i].symbol->is_tag && streq(output->names[i].name, name))
			return true;
	return sources_in_kit(output->sources, all.begin);
}

/* Two files may each have a static function of one name. */
static const char *name_of(struct output *output, const struct symbol *symbol)
{
	for (size_t i = 0; i < output->name_count; i++)
		if (output->names[i].symbol == symbol)
			return output->names[i].name;

	char *name = token_string(symbol->name);
	bool is_fixed = source_is_kit(symbol->definition->file) || symbol->is_tag;

	for (int number = 2; !is_fixed && is_taken(output, name); number++) {
		free(name);
		name = xasprintf("%.*s_%d", (int)symbol->name->length, symbol->name->text, number);
	}
	*APPEND(output->names, output->name_count) = (struct given_name){ symbol, name };
	return name;
}

int output_need(struct output *output, const struct symbol *symbol)
{
	size_t index = 0;

	name_of(output, symbol);
	while (index < output->definition_count && output->definitions[index] != symbol->definition)
		index++;
	if (index == output->definition_count)
		/* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers. */
		*APPEND(output->definitions, output->definition_count) = symbol->definition;
	return (int)index;
}

void list_add_token(struct output *output, struct list *list, const struct source_file *file,
		    const struct token *token)
{
	const struct symbol *symbol = sources_resolve(output->sources, file, token);

	if (symbol)
		list_add(list, "PIECE_NAME, .text = \"%s\", .index = %d", name_of(output, symbol),
			 output_need(output, symbol));
	else if (token_is_plain_name(token) && token_is_among(token, output->librdmacm_functions))
		list_add(list, "PIECE_LIBRDMACM, .text = \"%.*s\"", (int)token->length,
			 token->text);
	else
		text_add(&list->text, token->text, token->length);
}

/* A reproducer is one file, so its functions are static. */
static size_t cut_definition(struct output *output, const struct definition *definition,
			     struct span span)
{
	struct list list = { 0 };

	for_each_token(token, span) {
		const struct symbol *symbol =
			sources_resolve(output->sources, definition->file, token);
		const struct symbol *twin = sources_in_plain_kit(output->sources, token);

		if (token > span.begin)
			token_add_gap(token, &list.text);
		if (token == definition_start(definition) && definition_is_external(definition))
			text_puts(&list.text, "static ");
		/* A plain twin's own name would resolve to the definition that it stands in for. */
		if (twin && twin->name == token)
			symbol = twin;
		if (symbol && symbol->definition == definition)
			text_puts(&list.text, name_of(output, symbol));
		else
			list_add_token(output, &list, definition->file, token);
	}
	return list_finish(output, &list);
}

static int plain_twin_of(struct output *output, const struct definition *definition)
{
	const struct source_file *own = definition->file;

	for (size_t i = 0; source_is_kit(own) && i < own->symbol_count; i++) {
		const struct symbol *twin =
			own->symbols[i].definition == definition ?
				sources_in_plain_kit(output->sources, own->symbols[i].name) :
				NULL;

		if (twin && twin->definition != definition)
			return output_need(output, twin);
	}
	return -1;
}

void output_definitions(struct output *output, struct text *out)
{
	text_puts(out, "const struct definition_text definition_texts[] = {\n");
	/* Each may add those that it names to the end. */
	for (size_t i = 0; i < output->definition_count; i++) {
		const struct definition *definition = output->definitions[i];
		struct span head = { definition_start(definition), definition->body };

		text_printf(out, "\t{ list_%zu, ",
			    cut_definition(output, definition, definition->whole));
		if (definition->type == DEFINES_FUNCTION)
			text_printf(out, "list_%zu, ", cut_definition(output, definition, head));
		else
			text_puts(out, "NULL, ");
		add_headers(output, definition->file, out);
		text_printf(out, ", %d },\n", plain_twin_of(output, definition));
	}
	text_puts(out, "};\nconst struct defined_name defined_names[] = {\n");
	for (size_t i = 0; i < output->name_count; i++) {
		const struct symbol *symbol = output->names[i].symbol;

		text_printf(out, "\t{ \"%s\", %d, %d, %d },\n", output->names[i].name,
			    output_need(output, symbol), source_is_kit(symbol->definition->file),
			    symbol->is_tag);
	}
	text_puts(out, "\t{ 0 }\n};\n");
}
