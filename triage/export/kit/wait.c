/* Twins of world/idle.h for a machine that may never be idle. */
#include <fcntl.h>
#include <poll.h>

/* Gives the kernel's work queues time to run. */
static void idle_wait(void)
{
	poll(NULL, 0, 20);
}

/* 0 stands for a short while. */
static int wait_readable(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	/* A read that finds nothing after all must not block. */
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
	return poll(&wanted, 1, timeout_ms ? timeout_ms : 100) > 0;
}
