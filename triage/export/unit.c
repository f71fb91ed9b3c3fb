#include "triage/export/unit.h"

#include <ctype.h>

#define COLUMNS 100
#define TAB_WIDTH 8

static bool is_name_given(const struct unit *unit, const char *name)
{
	for (size_t i = 0; i < unit->name_count; i++)
		if (streq(unit->names[i].name, name))
			return true;
	return false;
}

void unit_include(struct unit *unit, const char *header)
{
	if (!names_contain(&unit->headers, header))
		names_add(&unit->headers, header);
}

static bool kit_has(const struct unit *unit, const char *name)
{
	struct span all;
	auto_free struct token *tokens = tokens_split(name, &all);

	return sources_in_kit(unit->sources, all.begin);
}

/* Two files may each have a static function of one name. */
static const char *name_of(struct unit *unit, const struct symbol *symbol)
{
	for (size_t i = 0; i < unit->name_count; i++)
		if (unit->names[i].symbol == symbol)
			return unit->names[i].name;

	char *name = token_string(symbol->name);
	bool is_fixed = source_is_kit(symbol->definition->file) || symbol->is_tag;

	for (int number = 2; !is_fixed && (is_name_given(unit, name) || kit_has(unit, name));
	     number++) {
		free(name);
		name = xasprintf("%.*s_%d", (int)symbol->name->length, symbol->name->text, number);
	}
	*APPEND(unit->names, unit->name_count) = (struct given_name){ symbol, name };
	return name;
}

static void add_code(struct unit *unit, const char *code)
{
	const char *last =
		unit->code.length ? memrchr(unit->code.data, '\n', unit->code.length - 1) : NULL;
	bool both_short = last && !strchr(code, '\n') && last[1] == *code;

	text_printf(&unit->code, "%s%s\n", both_short ? "" : "\n", code);
}

/* A reproducer is one file, so its functions are static. */
static void copy_definition(struct unit *unit, const struct definition *definition,
			    struct span span, struct text *out)
{
	for_each_token(token, span) {
		if (token > span.begin)
			token_add_gap(token, out);
		if (token == definition_start(definition) && definition_is_external(definition) &&
		    !token_is(token + 1, "main"))
			text_puts(out, "static ");
		unit_spell(unit, definition->file, token, out);
	}
}

/* Functions that call each other need a prototype. */
static void declare(struct unit *unit, const struct definition *definition)
{
	struct span head = { definition_start(definition), definition->body };
	auto_text code = { 0 };

	copy_definition(unit, definition, head, &code);
	text_puts(&code, ";");
	add_code(unit, text_str(&code));
}

static void take(struct unit *unit, const struct definition *definition, const struct token *user)
{
	size_t index = 0;
	auto_text code = { 0 };

	while (index < unit->taken_count && unit->taken[index].definition != definition)
		index++;
	if (index < unit->taken_count) {
		struct taken_definition *taken = &unit->taken[index];
		bool is_inside = user >= definition->whole.begin && user < definition->whole.end;

		if (definition->type == DEFINES_FUNCTION && !taken->is_complete &&
		    !taken->is_declared && !is_inside) {
			taken->is_declared = true;
			declare(unit, definition);
		}
		return;
	}
	APPEND(unit->taken, unit->taken_count)->definition = definition;
	sources_add_headers(unit->sources, definition->file, &unit->headers);
	copy_definition(unit, definition, definition->whole, &code);
	add_code(unit, text_str(&code));
	unit->taken[index].is_complete = true;
}

static void take_from_kit(struct unit *unit, const char *code)
{
	struct span all;
	auto_free struct token *tokens = tokens_split(code, &all);

	for_each_token(token, all) {
		const struct symbol *symbol =
			token_is_plain_name(token) ? sources_in_kit(unit->sources, token) : NULL;

		if (symbol)
			take(unit, symbol->definition, token);
	}
}

void unit_spell(struct unit *unit, const struct source_file *file, const struct token *token,
		struct text *out)
{
	const struct symbol *symbol = sources_resolve(unit->sources, file, token);

	if (symbol) {
		text_puts(out, name_of(unit, symbol));
		take(unit, symbol->definition, token);
	} else if (unit->loads_librdmacm && token_is_plain_name(token) &&
		   token_is_among(token, librdmacm_functions)) {
		take_from_kit(unit, "CM");
		text_printf(out, "CM(%.*s)", (int)token->length, token->text);
	} else {
		/* The ops get these two through the project's own headers. */
		if (token_is_among(token, " bool true false "))
			unit_include(unit, "<stdbool.h>");
		if (starts_with(token->text, "uint") || starts_with(token->text, "intptr_t"))
			unit_include(unit, "<stdint.h>");
		text_add(out, token->text, token->length);
	}
}

/* How much of the line to keep before folding it after a comma; all of it if it fits. */
static size_t fold_point(const char *line, size_t length, size_t indent)
{
	size_t column = indent * TAB_WIDTH, point = 0;
	bool in_string = false;

	for (size_t i = 0; i < length; i++) {
		column = line[i] == '\t' ? (column / TAB_WIDTH + 1) * TAB_WIDTH : column + 1;
		if (column > COLUMNS && point)
			return point;
		in_string ^= line[i] == '"' && (i == 0 || line[i - 1] != '\\');
		if (!in_string && starts_with(line + i, ", "))
			point = i + 1;
	}
	return length;
}

void unit_append(struct unit *unit, const char *code)
{
	auto_text folded = { 0 };

	for (size_t indent = 0; *code;) {
		size_t length = strcspn(code, "\n"), kept = fold_point(code, length, indent);

		for (size_t i = 0; i < indent; i++)
			text_puts(&folded, "\t");
		text_add(&folded, code, kept);
		indent = kept == length ? 0 : indent ?: strspn(code, "\t") + 1;
		code += kept + !!code[kept];
		text_puts(&folded, *code ? "\n" : "");
	}
	add_code(unit, text_str(&folded));
}

void unit_append_with_kit(struct unit *unit, const char *code)
{
	take_from_kit(unit, code);
	unit_append(unit, code);
}

static bool is_called_or_defined(const struct sources *sources, const char *name)
{
	for (const struct source_file *file = sources->files;
	     file < sources->files + sources->count; file++) {
		for_each_token(token, file->all)
			if (token_is(token, name) && token_is(token + 1, "(") &&
			    token_is_plain_name(token) && !token_is(token - 1, "##"))
				return true;
		for (size_t i = 0; i < file->symbol_count; i++)
			if (!file->symbols[i].is_tag && token_is(file->symbols[i].name, name))
				return true;
	}
	return false;
}

bool unit_reserves(const struct unit *unit, const char *name)
{
	static const char keywords[] =
		" alignas alignof asm auto bool break case char const constexpr continue default do"
		" double else enum environ errno extern false float for goto i386 if inline int linux"
		" long main nullptr register restrict return short signed sizeof static static_assert"
		" stderr stdin stdout struct switch thread_local true typedef typeof typeof_unqual"
		" union unix unsigned void volatile while ";
	/* The system's headers have macros in lower case that start so. */
	static const char *const prefixes[] = { "_",	  "d_",	   "do_", "h_",	 "ibv_",
						"if",	  "rdma_", "s6",  "sa_", "sched",
						"sigev_", "si_",   "st_" };
	auto_free char *word = xasprintf(" %s ", name);

	for (const char *at = name; *at; at++)
		if (!islower((unsigned char)*at) && *at != '_' &&
		    (at == name || !isdigit((unsigned char)*at)))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return !*name || strstr(keywords, word) || ends_with(name, "_t") ||
	       is_called_or_defined(unit->sources, name);
}

/* The C library's, then the kernel's and rdma-core's, which expect that order. */
static int header_rank(const char *header)
{
	return starts_with(header, "<linux/") + 2 * starts_with(header, "<infiniband/") +
	       3 * starts_with(header, "<rdma/");
}

static int compare_headers(const void *a, const void *b)
{
	const char *left = *(const char *const *)a, *right = *(const char *const *)b;

	return header_rank(left) - header_rank(right) ?: strcmp(left, right);
}

/* Copied code brings all of its file's includes, and often does not need these. */
static bool is_needless(const struct unit *unit, const char *header)
{
	static const char *const signs[][12] = {
		{ "<arpa/inet.h>", "inet_", "hton", "ntoh", "sockaddr", "AF_", "SOCK_",
		  "IPPROTO_" },
		{ "<fcntl.h>", "fcntl(", "open(", "openat(", "O_RD", "O_WR", "O_NONBLOCK",
		  "O_CLOEXEC" },
		{ "<poll.h>", "poll", "POLL" },
		{ "<signal.h>", "SIG", "sig", "kill(" },
		{ "<sys/mman.h>", "mmap(", "munmap(", "mprotect(", "madvise(", "memfd_create(",
		  "MAP_" },
		{ "<sys/prctl.h>", "prctl(" },
		{ "<sys/syscall.h>", "SYS_" },
		{ "<sys/wait.h>", "wait(", "waitpid(", "waitid(" },
		{ "<rdma/rdma_verbs.h>", "rdma_reg_", "rdma_dereg_", "rdma_post_", "rdma_seterrno",
		  "_comp", "_srq" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		const char *const *sign = signs[i] + 1;

		if (!streq(signs[i][0], header))
			continue;
		while (*sign && !strstr(text_str(&unit->code), *sign))
			sign++;
		return !*sign;
	}
	return false;
}

void unit_print(struct unit *unit, struct text *out)
{
	qsort(unit->headers.at, unit->headers.count, sizeof(*unit->headers.at), compare_headers);
	for (size_t i = 0; i < unit->headers.count; i++)
		if (!is_needless(unit, unit->headers.at[i]))
			text_printf(out, "#include %s\n", unit->headers.at[i]);
	text_puts(out, text_str(&unit->code));
}

void unit_free(struct unit *unit)
{
	for (size_t i = 0; i < unit->name_count; i++)
		free(unit->names[i].name);
	free(unit->names);
	free(unit->taken);
	names_free(&unit->headers);
	text_free(&unit->code);
}
