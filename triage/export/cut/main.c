/*
 * Run by the build, from the project's root: cut-texts OUTPUT LIBRDMACM_FUNCTIONS SOURCE...
 * Writes the tables of triage/export/texts.h, and fails if an op has no text.
 */
#include "base/file.h"
#include "triage/export/cut/pieces.h"

#define SYSCALL_SOURCE "inject/syscall.c"
#define LARGEST_SOURCE (1U << 20)

/* The types and the constants of an op's row appear in the calls' text. */
static void need_names_in(struct output *output, const struct source_file *file, const char *text)
{
	struct span all;
	auto_free struct token *tokens = tokens_split(text ?: "", &all);

	for_each_token(token, all) {
		const struct symbol *symbol = sources_resolve(output->sources, file, token);

		if (symbol)
			output_need(output, symbol);
	}
}

static void need_row(struct output *output, const struct source_file *file, const struct op *op)
{
	need_names_in(output, file, op->makes ? op->makes->c_type : NULL);
	for (const struct arg *arg = op->args; arg->name; arg++) {
		need_names_in(output, file, arg->kind ? arg->kind->c_type : NULL);
		for (const struct constant *at = arg->constants; at && at->name; at++)
			need_names_in(output, file, at->c_name);
	}
}

static void need_kit(struct output *output)
{
	const struct sources *sources = output->sources;

	for (const struct source_file *file = sources->files;
	     file < sources->files + sources->count; file++)
		for (size_t i = 0; source_is_kit(file) && i < file->symbol_count; i++)
			output_need(output, &file->symbols[i]);
}

/* An empty span unless the body is one call or one member. */
static struct span sole_expression(struct span body)
{
	struct span none = { 0 },
		    expression = { body.begin + token_is(body.begin, "return"), body.end - 1 };

	if (expression.begin->type != TOKEN_NAME ||
	    token_is_among(body.begin, " if for while switch "))
		return none;
	for (const struct token *at = expression.begin + 1; at < expression.end;
	     at = token_skip(at))
		if (!token_is_among(at, " ( -> . ") && !token_is_among(at - 1, " -> . "))
			return none;
	return expression;
}

static void write_op(struct output *output, const struct op *op, const struct symbol *symbol,
		     struct text *out)
{
	auto_body body = body_open(output, op, symbol);
	struct span expression = body.tells ? (struct span){ 0 } : sole_expression(body.all);
	const struct token *result =
		token_argument(definition_start(symbol->definition) + 1, 1).begin;

	need_row(output, body.file, op);
	need_names_in(output, body.file, "IPV4 IPV6");
	text_printf(out, "\t{ list_%zu, ", pieces_cut_body(&body));
	if (expression.begin)
		text_printf(out, "list_%zu, ", pieces_cut_expression(&body, expression));
	else
		text_puts(out, "NULL, ");
	add_string(out, body.yields);
	text_puts(out, ", ");
	add_string(out, body.tells);
	text_puts(out, ", ");
	add_headers(output, body.file, out);
	text_printf(out, ", %d },\n", token_is(result, "RETURNS_NOTHING"));
}

static int write_ops(struct output *output, struct text *out)
{
	text_puts(out, "const struct op_text op_texts[] = {\n");
	for (size_t i = 0; i < op_count(); i++) {
		const struct symbol *symbol = sources_op(output->sources, op_at(i)->name);

		if (!symbol) {
			notice("%s cannot be exported: write it as OP(%s, ...) with a body, in harness/ops",
			       op_at(i)->name, op_at(i)->name);
			return -1;
		}
		write_op(output, op_at(i), symbol, out);
	}
	text_puts(out, "};\n");
	return 0;
}

static void add_flat(struct span span, struct text *out)
{
	auto_text flat = { 0 };

	span_add_flat(span, &flat);
	add_string(out, flat.data);
}

/* From each WRAP or WRAP_COMMAND(type, name, failure, (parameters), (arguments)...). */
static void write_wrappers(const struct output *output, struct text *out)
{
	const struct source_file *source = sources_file(output->sources, SYSCALL_SOURCE);

	text_puts(out, "const struct wrapper_text wrapper_texts[] = {\n");
	for_each_token(token, source->all) {
		if (!token->newlines || !token_is_among(token, " WRAP WRAP_COMMAND ") ||
		    !token_is(token + 1, "("))
			continue;

		struct span type = token_argument(token + 1, 0),
			    name = token_argument(token + 1, 1);

		text_puts(out, "\t{ ");
		add_flat(name, out);
		text_puts(out, ", ");
		add_flat(type, out);
		text_puts(out, token_is(type.end - 1, "*") ? "" : "\" \"");
		add_flat(name, out);
		add_flat(token_argument(token + 1, 3), out);
		text_puts(out, ", ");
		add_flat(token_argument(token + 1, 2), out);
		text_puts(out, ", ");
		add_flat(token_argument(token + 1, 4), out);
		text_puts(out, " },\n");
	}
	text_puts(out, "\t{ 0 }\n};\nconst char wrapper_headers[] = ");
	add_headers(output, source, out);
	text_puts(out, ";\n");
}

static void reserve(const struct token *name, struct text *names)
{
	if (!token_is_among(name, names->data))
		text_printf(names, "%.*s ", (int)name->length, name->text);
}

static void write_reserved_names(const struct sources *sources, struct text *out)
{
	auto_text names = { 0 };

	text_puts(&names, " ");
	for (const struct source_file *file = sources->files;
	     file < sources->files + sources->count; file++) {
		for_each_token(token, file->all)
			if (token_is_plain_name(token) && token_is(token + 1, "(") &&
			    !token_is(token - 1, "##"))
				reserve(token, &names);
		for (size_t i = 0; i < file->symbol_count; i++)
			if (!file->symbols[i].is_tag)
				reserve(file->symbols[i].name, &names);
	}
	text_printf(out, "const char reserved_names[] = \"%s\";\n", names.data);
}

static int write_texts(const struct carried_source *carried, const char *functions,
		       const char *path)
{
	auto_sources sources = sources_index(carried);
	static struct output output;
	auto_text tables = { 0 };
	struct error error;

	output = (struct output){ .sources = &sources, .librdmacm_functions = functions };
	text_puts(&output.arrays, "#include \"triage/export/texts.h\"\n\n");
	need_kit(&output);
	if (write_ops(&output, &tables))
		return 1;
	output_definitions(&output, &tables);
	write_wrappers(&output, &tables);
	write_reserved_names(&sources, &tables);
	text_puts(&output.arrays, tables.data);
	output.sources = NULL;
	if (!file_write(path, output.arrays.data, output.arrays.length, &error))
		return 0;
	notice("%s", error.text);
	return 1;
}

int main(int argc, char **argv)
{
	auto_free struct carried_source *carried = xcalloc((size_t)argc, sizeof(*carried));
	auto_names texts = { 0 };
	struct error error;

	for (int i = 3; i < argc; i++) {
		auto_text text = { 0 };

		if (file_read(argv[i], LARGEST_SOURCE, &text, &error)) {
			notice("%s", error.text);
			return 1;
		}
		names_add(&texts, text_str(&text));
		carried[i - 3] = (struct carried_source){ argv[i], texts.at[texts.count - 1] };
	}
	return argc < 4 ? 2 : write_texts(carried, argv[2], argv[1]);
}
