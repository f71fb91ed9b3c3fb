#include "triage/export/unit.h"

#include <ctype.h>

#include "triage/export/headers.h"

#define COLUMNS 100
#define TAB_WIDTH 8
/* Marks a member of a struct that is left out where nothing names it. */
#define OPTIONAL_MEMBER "; /* only for "
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

void unit_include(struct unit *unit, const char *headers)
{
	auto_free char *copy = xstrdup(headers);

	for (char *rest = copy, *header; (header = strsep(&rest, " "));)
		if (*header && !names_contain(&unit->headers, header))
			names_add(&unit->headers, header);
}

/* Definitions of one line, and macros, stand together without a blank line. */
static void add_code(struct unit *unit, const char *code)
{
	const char *last =
		unit->code.length ? memrchr(unit->code.data, '\n', unit->code.length - 1) : NULL;
	bool joins = last &&
		     (last[1] == '#' || ends_with(last, "})\n") || ends_with(last, ";\n")) &&
		     last[1] != '}' && (*code == '#' || !strchr(code, '\n'));

	text_printf(&unit->code, "%s%s\n", joins ? "" : "\n", code);
}

/* NOLINTBEGIN(misc-no-recursion): each definition is copied only once. */
static void copy(struct unit *unit, const struct piece *pieces, const char *ending)
{
	auto_text code = { 0 };

	for (; pieces->type != PIECE_END; pieces++)
		unit_spell(unit, pieces, &code);
	text_puts(&code, ending);
	add_code(unit, code.data);
}

static void take(struct unit *unit, int index)
{
	int twin = definition_texts[index].plain_twin;
	size_t at = 0;

	index = unit->is_plain && twin >= 0 ? twin : index;

	const struct definition_text *definition = &definition_texts[index];

	while (at < unit->taken_count && unit->taken[at].index != index)
		at++;
	if (at == unit->taken_count) {
		APPEND(unit->taken, unit->taken_count)->index = index;
		unit_include(unit, definition->headers);
		copy(unit, definition->text, "");
		unit->taken[at].is_complete = true;
	} else if (definition->prototype && !unit->taken[at].is_complete &&
		   !unit->taken[at].is_declared) {
		/* Functions that call each other need a prototype. */
		unit->taken[at].is_declared = true;
		copy(unit, definition->prototype, ";");
	}
}

static void take_word(struct unit *unit, const char *text, const char *word, size_t length,
		      bool of_kit)
{
	bool is_tag = word - text >= 7 && starts_with(word - 7, "struct ");

	for (const struct defined_name *at = defined_names; at->name; at++) {
		if (at->is_kit == of_kit && at->is_tag == is_tag &&
		    !strncmp(at->name, word, length) && !at->name[length]) {
			take(unit, at->definition);
			return;
		}
	}
}

/* A word in a string or a comment, or a member's name, needs nothing. */
static void take_words(struct unit *unit, const char *text, bool of_kit)
{
	for (const char *at = text; *at;) {
		size_t length = strspn(at, NAME_BYTES);

		if (length && (at == text || !strchr(".>", at[-1])))
			take_word(unit, text, at, length, of_kit);
		if (*at == '"')
			at = strchr(at + 1, '"') ?: at;
		else if (starts_with(at, "/*"))
			at = strstr(at, "*/") ?: at;
		at += MAX(length, 1);
	}
}

void unit_spell(struct unit *unit, const struct piece *piece, struct text *out)
{
	bool is_looked_up = piece->type == PIECE_LIBRDMACM && unit->loads_librdmacm;

	if (piece->type == PIECE_NAME)
		take(unit, piece->index);
	if (is_looked_up)
		take_words(unit, "CM", true);
	text_printf(out, is_looked_up ? "CM(%s)" : "%s", piece->text);
}
/* NOLINTEND(misc-no-recursion) */

void unit_take_names(struct unit *unit, const char *words)
{
	take_words(unit, words, false);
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
	take_words(unit, code, true);
	unit_append(unit, code);
}

bool name_is_reserved(const char *name)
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
	       strstr(reserved_names, word);
}

/* Whether @code names a member that the line declares. */
static bool uses_member(const char *code, const char *line)
{
	for (const char *at = line; *at != ';';) {
		size_t length = strspn(at, NAME_BYTES);
		auto_free char *by_pointer = xasprintf("->%.*s", (int)length, at);
		auto_free char *by_value = xasprintf(".%.*s", (int)length, at);

		if (length && strchr(",;[", at[length]) &&
		    (strstr(code, by_pointer) || strstr(code, by_value)))
			return true;
		at += MAX(length, 1);
	}
	return false;
}

static void print_needed_lines(const char *code, struct text *out)
{
	auto_free char *copy = xstrdup(code);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && rest;)
		if (!strstr(line, OPTIONAL_MEMBER) || uses_member(code, line))
			text_printf(out, "%s\n", line);
}

void unit_print(struct unit *unit, struct text *out)
{
	unit_include(unit, " <stdbool.h> <stdint.h> ");
	headers_print(&unit->headers, text_str(&unit->code), out);
	print_needed_lines(text_str(&unit->code), out);
}

void unit_free(struct unit *unit)
{
	free(unit->taken);
	names_free(&unit->headers);
	text_free(&unit->code);
}
