#include "base/text.h"

#include <stdarg.h>

#define LONGEST_NAME 64

static void reserve(struct text *text, size_t more)
{
	if (text->length + more < text->capacity)
		return;
	text->capacity = MAX(2 * text->capacity, text->length + more + 64);
	text->data = xreallocarray(text->data, text->capacity, 1);
}

void text_add(struct text *text, const char *bytes, size_t length)
{
	reserve(text, length);
	if (length)
		memcpy(text->data + text->length, bytes, length);
	text->length += length;
	text->data[text->length] = '\0';
}

void text_puts(struct text *text, const char *string)
{
	text_add(text, string, strlen(string));
}

static PRINTF(2, 0) void text_vprintf(struct text *text, const char *format, va_list args)
{
	va_list again;

	va_copy(again, args);
	int length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	if (length < 0)
		return;
	reserve(text, (size_t)length);
	vsnprintf(text->data + text->length, (size_t)length + 1, format, args);
	text->length += (size_t)length;
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vprintf(text, format, args);
	va_end(args);
}

/* The length of the printable UTF-8 character at @at, or 0. */
static size_t printable_length(const unsigned char *at)
{
	static const uint32_t least[] = { 0, 0, 0xa0, 0x800, 0x10000 };

	if (*at < 0x80)
		return (*at >= ' ' && *at != 0x7f) || *at == '\n' || *at == '\t';
	if (*at < 0xc0 || *at > 0xf4)
		return 0;

	size_t length = 2U + (*at >= 0xe0) + (*at >= 0xf0);
	uint32_t code = *at & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3fU);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return code < least[length] || code > 0x10ffff || surrogate || reorders ? 0 : length;
}

void text_add_plain(struct text *text, const char *string)
{
	while (*string) {
		size_t length = printable_length((const unsigned char *)string);

		if (length)
			text_add(text, string, length);
		else
			text_printf(text, "\\x%02x", (unsigned char)*string);
		string += MAX(length, 1);
	}
}

void text_keep_tail(struct text *text, size_t limit)
{
	if (text->length <= limit)
		return;
	memmove(text->data, text->data + text->length - limit, limit + 1);
	text->length = limit;
}

void text_clear(struct text *text)
{
	text_keep_tail(text, 0);
}

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

void print_plain(FILE *out, const char *format, ...)
{
	auto_text raw = { 0 };
	auto_text plain = { 0 };
	va_list args;

	va_start(args, format);
	text_vprintf(&raw, format, args);
	va_end(args);
	text_add_plain(&plain, text_str(&raw));
	fputs(text_str(&plain), out);
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, LONGEST_NAME), row[LONGEST_NAME + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < LONGEST_NAME; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (a[i] != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t distance = edit_distance(suggestion->typed, name);

	if (distance > 1 + strlen(name) / 4)
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}

const char *suggestion_hint(struct suggestion *suggestion)
{
	if (!suggestion->best)
		return "";
	SET_TEXT(suggestion->hint, " (did you mean '%s'?)", suggestion->best);
	return suggestion->hint;
}

struct text *text_another(struct text *text)
{
	text_puts(text, text->length ? "; " : "");
	return text;
}
