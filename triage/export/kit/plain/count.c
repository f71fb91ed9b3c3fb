/* Counts that need not be exact, because only their growth matters. */
#include <fcntl.h>
#include <malloc.h>

static long count_fds(void)
{
	long count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

#define count_heap() ((long)mallinfo2().uordblks)
