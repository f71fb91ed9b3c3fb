#include "triage/report/markup.h"

#include <stdarg.h>

/* Escapes @string for use in an element or in a double-quoted attribute. */
static void markup_text(struct text *out, const char *string)
{
	static const char *const escapes[][2] = {
		{ "&", "&amp;" },
		{ "<", "&lt;" },
		{ ">", "&gt;" },
		{ "\"", "&quot;" },
		{ "'", "&#39;" },
		/* Valid UTF-8 that XML forbids. */
		{ "\xef\xbf\xbe", "\\ufffe" },
		{ "\xef\xbf\xbf", "\\uffff" },
	};
	auto_text plain = { 0 };

	text_add_plain(&plain, string);
	for (const char *at = text_str(&plain); *at;) {
		size_t i = 0;

		while (i < ARRAY_SIZE(escapes) && !starts_with(at, escapes[i][0]))
			i++;
		if (i == ARRAY_SIZE(escapes)) {
			text_add(out, at++, 1);
			continue;
		}
		text_puts(out, escapes[i][1]);
		at += strlen(escapes[i][0]);
	}
}

/* Formats one argument, and returns the length of the conversion after the percent sign. */
static size_t convert(struct text *out, const char *conversion, va_list *args)
{
	switch (*conversion) {
	case 's':
		markup_text(out, va_arg(*args, const char *));
		return 1;
	case 'd':
		text_printf(out, "%d", va_arg(*args, int));
		return 1;
	case 'u':
		text_printf(out, "%u", va_arg(*args, unsigned int));
		return 1;
	case 'z':
		text_printf(out, "%zu", va_arg(*args, size_t));
		return 2;
	case '.':
		text_printf(out, "%.*f", conversion[1] - '0', va_arg(*args, double));
		return 3;
	default:
		abort();
	}
}

void markup_printf(struct text *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	while (*format) {
		size_t length = strcspn(format, "%");

		text_add(out, format, length);
		format += length;
		if (*format)
			format += 1 + convert(out, format + 1, &args);
	}
	va_end(args);
}
