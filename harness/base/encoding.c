#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>

#define UTF8_MARK "\xef\xbb\xbf"

int text_to_utf8(struct text *text, const char *file, struct error *error)
{
	if (starts_with(text_str(text), UTF8_MARK))
		text_keep_tail(text, text->length - strlen(UTF8_MARK));
	if (!starts_with(text_str(text), "\xff\xfe") && !starts_with(text_str(text), "\xfe\xff"))
		return 0;

	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return error_set(error, -EINVAL,
				 "%s is UTF-16, which iconv lacks here; save it as UTF-8", file);

	size_t left = text->length, size = 2 * left, room = size;
	auto_free char *converted = xcalloc(size, 1);
	char *from = text->data, *to = converted;

	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	if (left)
		return error_set(error, -EINVAL,
				 "%s: its UTF-16 is damaged at byte %zu; save it as UTF-8", file,
				 text->length - left);
	text_clear(text);
	text_add(text, converted, size - room);
	return 0;
}
