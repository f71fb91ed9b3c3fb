#include "base/streams.h"

#include <fcntl.h>
#include <unistd.h>

void streams_reserve(void)
{
	/* open() returns the lowest free descriptor. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}
