#include "ops/shared/rpoll.h"

#include <rdma/rsocket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "guest/runtime/library.h"
#include "guest/world/idle.h"

static int lowest_free_fd(int some_fd)
{
	int fd = dup(some_fd);

	close(fd);
	return fd;
}

bool sleep_once_in_rpoll(void)
{
	static unsigned int done_for_load;

	if (done_for_load == library_unload_count() + 1)
		return true;

	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), before = lowest_free_fd(timer);
	struct pollfd fds[] = { { timer, POLLIN, 0 }, { -1, 0, 0 } };

	/* On a busy host the timer may be due before rpoll() goes to sleep. */
	for (long ns = 1000000; timer >= 0 && lowest_free_fd(timer) == before && ns < 1000000000;
	     ns *= 4) {
		timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = ns }, NULL);
		rpoll(fds, ARRAY_SIZE(fds), -1);
	}
	close(timer);
	done_for_load = library_unload_count() + 1;
	return timer >= 0;
}

int time_to_wait(int timeout)
{
	if (!timeout)
		idle_wait();
	return timeout ?: 5;
}
