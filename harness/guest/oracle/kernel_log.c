#include "guest/oracle/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int log_fd = -1;

int kernel_log_open(struct error *error)
{
	log_fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log_fd < 0 || lseek(log_fd, 0, SEEK_END) < 0)
		return error_file(error, -errno, "read", "/dev/kmsg");
	return 0;
}

int kernel_log_fd(void)
{
	return log_fd;
}

/* The kernel escapes the line breaks and tabs within a record. Returns the length of the copy. */
static size_t copy_unescaped(char *to, const char *from, size_t length)
{
	size_t copied = 0;

	for (size_t i = 0; i < length; i++) {
		bool is_break = starts_with(from + i, "\\x0a");

		if (is_break || starts_with(from + i, "\\x09")) {
			to[copied++] = is_break ? '\n' : '\t';
			i += 3;
		} else {
			to[copied++] = from[i];
		}
	}
	return copied;
}

size_t kernel_log_drain(char *text, size_t size)
{
	char record[8192];
	size_t length = 0;

	for (;;) {
		ssize_t got = read(log_fd, record, sizeof(record) - 1);

		/* The log has wrapped; the next read gives the oldest record left. */
		if (got < 0 && errno == EPIPE)
			continue;
		if (got <= 0)
			return length;
		record[got] = '\0';

		/* "priority,sequence,time,flags;message\n", then lines of metadata. */
		const char *message = strchr(record, ';') ?: record;
		size_t line = strcspn(++message, "\n");

		if (length + line + 1 > size)
			continue;
		length += copy_unescaped(text + length, message, line);
		text[length++] = '\n';
	}
}
