#include "base/util.h"

#include <stdarg.h>
#include <unistd.h>

void free_indirect(void *address_of_pointer)
{
	free(*(void **)address_of_pointer);
}

void close_indirect(int *fd)
{
	if (*fd >= 0)
		close(take_fd(fd));
}

void fclose_indirect(FILE **file)
{
	if (*file)
		fclose(*file);
}

void closedir_indirect(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static void *allocated(void *memory)
{
	if (!memory) {
		fputs("rxefuzz: out of memory\n", stderr);
		_exit(125);
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return allocated(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return allocated(reallocarray(old, MAX(count, 1), size));
}

char *xstrdup(const char *string)
{
	return allocated(strdup(string));
}

char *xvasprintf(const char *format, va_list args)
{
	char *string = NULL;

	return allocated(vasprintf(&string, format, args) < 0 ? NULL : string);
}

char *xasprintf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *string = xvasprintf(format, args);
	va_end(args);
	return string;
}

void format_into(char *field, size_t size, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(field, size, format, args);
	va_end(args);
}

bool ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && streq(string + length - suffix_length, suffix);
}
