#include "scenario/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <strings.h>

#define QUOTED_BYTES 20

int lexer_fail(const struct lexer *lexer, const char *format, ...)
{
	char cause[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	return error_set(lexer->error, -EINVAL, "%s:%u: %s%s%s", lexer->file, lexer->line,
			 lexer->op ? lexer->op : "", lexer->op ? ": " : "", cause);
}

bool lexer_sees(const struct lexer *lexer, const char *text)
{
	size_t length = strlen(text);

	return length <= (size_t)(lexer->end - lexer->at) && memcmp(lexer->at, text, length) == 0;
}

/* A terminal's colour code, such as ESC [ 1 ; 32 m. */
static size_t colour_length(const struct lexer *lexer)
{
	const char *at = lexer->at + 2;

	while (at < lexer->end && (isdigit((unsigned char)*at) || *at == ';'))
		at++;
	return at < lexer->end && (*at == 'm' || *at == 'K') ? (size_t)(at + 1 - lexer->at) : 0;
}

/* Text from web pages and word processors has Unicode's wide, narrow and invisible spaces. */
static size_t space_length(const struct lexer *lexer)
{
	static const char *const spaces[] = {
		"\u00a0", "\u00ad", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005",
		"\u2006", "\u2007", "\u2008", "\u2009", "\u200a", "\u200b", "\u200c", "\u200d",
		"\u200e", "\u200f", "\u202f", "\u205f", "\u2060", "\u3000", "\ufeff",
	};

	if (lexer->at == lexer->end || !*lexer->at)
		return 0;
	if (lexer_sees(lexer, "\x1b["))
		return colour_length(lexer);
	if (isascii(*lexer->at))
		return strchr(" \t\v\f\x1a", *lexer->at) != NULL;
	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		if (lexer_sees(lexer, spaces[i]))
			return strlen(spaces[i]);
	return 0;
}

bool lexer_done(struct lexer *lexer)
{
	for (size_t length; (length = space_length(lexer));)
		lexer->at += length;
	return lexer->at == lexer->end;
}

int lexer_unexpected(struct lexer *lexer, const char *wanted)
{
	if (lexer_done(lexer))
		return lexer_fail(lexer, "expected %s, but the line ends", wanted);
	if (!*lexer->at)
		return lexer_fail(lexer, "expected %s, but found a NUL byte; is this a text file?",
				  wanted);
	return lexer_fail(lexer, "expected %s, but found '%.*s'%s", wanted,
			  (int)MIN(lexer->end - lexer->at, QUOTED_BYTES), lexer->at,
			  isascii(*lexer->at) ? "" :
						", whose first character is not ASCII; retype it");
}

bool lexer_take(struct lexer *lexer, char sign)
{
	if (lexer_done(lexer) || *lexer->at != sign)
		return false;
	lexer->at++;
	return true;
}

int lexer_word(struct lexer *lexer, const char *wanted, struct word *word)
{
	if (lexer_done(lexer))
		return lexer_unexpected(lexer, wanted);

	const char *end = lexer->at + (*lexer->at == '-');

	while (end < lexer->end && (isalnum((unsigned char)*end) || *end == '_'))
		end++;
	if (end == lexer->at)
		return lexer_unexpected(lexer, wanted);
	if (end - lexer->at >= MAX_NAME)
		return lexer_fail(lexer, "'%.*s...' is longer than %d characters", QUOTED_BYTES,
				  lexer->at, MAX_NAME - 1);
	SET_TEXT(word->text, "%.*s", (int)(end - lexer->at), lexer->at);
	lexer->at = end;
	return 0;
}

int word_number(const struct word *word, int64_t *number)
{
	const char *digits = word->text + (word->text[0] == '-');
	bool hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
	char *end;

	errno = 0;
	*number = strtoll(word->text, &end, hex ? 16 : 10);
	if (!isdigit((unsigned char)*digits) || *end)
		return -EINVAL;
	return errno ? -ERANGE : 0;
}

bool word_is_null(const char *word)
{
	return strcasecmp(word, "NULL") == 0 || streq(word, "nullptr");
}
