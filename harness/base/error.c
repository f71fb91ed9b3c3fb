#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

#define LAST_ERRNO EHWPOISON

void error_format(struct error *error, const char *format, ...)
{
	/* Format into a copy, so that the new message can quote the old one. */
	struct error next;
	va_list args;

	va_start(args, format);
	vsnprintf(next.text, sizeof(next.text), format, args);
	va_end(args);
	*error = next;
}

static const char *advice_for(int code)
{
	switch (-code) {
	case ENOSPC:
	case EDQUOT:
		return "; free some space, or use a folder on another disk";
	case EACCES:
	case EPERM:
	case EROFS:
		return "; mend its permissions, or use another path";
	default:
		return "";
	}
}

int error_file(struct error *error, int code, const char *verb, const char *path)
{
	return error_set(error, code, "cannot %s %s: %s%s", verb, path, strerror(-code),
			 advice_for(code));
}

void notice(const char *format, ...)
{
	char message[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	/* Erase the status line, which may be on the terminal's current row. */
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	print_plain(stderr, "rxefuzz: %s\n", message);
}

const char *errno_name(int number)
{
	const char *name = number > 0 ? strerrorname_np(number) : NULL;

	return name ? name : "E?";
}

int errno_by_name(const char *name)
{
	for (int number = 1; number <= LAST_ERRNO; number++)
		if (strerrorname_np(number) && strcasecmp(name, errno_name(number)) == 0)
			return number;
	return 0;
}
