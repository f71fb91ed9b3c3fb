#include "triage/judge/known.h"

#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <strings.h>

#define LARGEST_LIST (16U << 20)
#define SHORTEST_ID 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Windows' shell and editors write UTF-16, with a mark in front. */
static void convert_utf16(struct text *text)
{
	if (!starts_with(text_str(text), "\xff\xfe") && !starts_with(text_str(text), "\xfe\xff"))
		return;

	size_t left = text->length, size = 2 * left, room = size;
	auto_free char *converted = xcalloc(size, 1);
	char *from = text->data, *to = converted;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return;
	if (iconv(converter, &from, &left, &to, &room) == 0) {
		text_clear(text);
		text_add(text, converted, size - room);
	}
	iconv_close(converter);
}

/* Leaves single spaces between the words, and none around them. */
static void add_line(struct names *known, char *line)
{
	auto_text words = { 0 };

	for (char *space; (space = strstr(line, NO_BREAK_SPACE));)
		memset(space, ' ', strlen(NO_BREAK_SPACE));
	for (const char *word; (word = strsep(&line, " \t"));)
		if (*word)
			text_printf(&words, "%s%s", words.length ? " " : "", word);
	if (words.length && *words.data != '#')
		names_add(known, words.data);
}

static int load_file(const char *path, struct names *known, struct error *error)
{
	auto_text text = { 0 };
	int err = file_read(path, LARGEST_LIST, &text, error);

	if (err)
		return err;
	convert_utf16(&text);
	if (strlen(text_str(&text)) != text.length)
		return error_set(error, -EINVAL, "%s is not text; save it as UTF-8", path);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\r\n"));)
		add_line(known, line + (starts_with(line, BYTE_ORDER_MARK) ? 3 : 0));
	return 0;
}

int known_load(const char *path, struct names *known, struct error *error)
{
	if (!path)
		return 0;

	auto_free char *list = dir_exists(path) ? xasprintf("%s/" KNOWN_LIST, path) : xstrdup(path);

	return load_file(list, known, error);
}

/* Only the star is special: it stands for any text. */
static bool matches_pattern(const char *line, size_t length, const char *title)
{
	auto_text pattern = { 0 };

	while (length && line[length - 1] == ' ')
		length--;
	for (size_t i = 0; i < length; i++)
		text_printf(&pattern, strchr("?[\\", line[i]) ? "\\%c" : "%c", line[i]);
	return memchr(line, '*', length) && !fnmatch(pattern.data, title, FNM_CASEFOLD);
}

/* What follows the finding's name in @line; NULL if the line is about another. */
static const char *after_name(const char *line, const struct finding *finding)
{
	size_t length = strcspn(line, " #");

	/* Words may follow an id, so that a line of 'rxefuzz findings' can be pasted. */
	if (length >= SHORTEST_ID && !strncasecmp(line, finding->id, length))
		return strchrnul(line, '#');
	if (matches_pattern(line, strcspn(line, "#"), finding->title))
		return strchrnul(line, '#');
	if (strncasecmp(line, finding->title, strlen(finding->title)) != 0)
		return NULL;
	line += strlen(finding->title);
	line += strspn(line, " ");
	return !*line || *line == '#' ? line : NULL;
}

void known_mark(const struct names *known, struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->at[i];

		for (size_t k = 0; k < known->count && !finding->known; k++) {
			const char *rest = after_name(known->at[k], finding);

			finding->known = rest;
			if (rest)
				SET_TEXT(finding->known_reason, "%s", rest + strspn(rest, "# "));
		}
	}
}
