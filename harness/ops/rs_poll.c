/* Waiting for rsockets, and what the library sets up for that once and for all. */
#include <sys/timerfd.h>
#include <unistd.h>

#include "guest/world/idle.h"
#include "ops/rs.h"
#include "ops/shared/support.h"

#define OP_FAMILY rsocket_family

CONSTANTS(poll_events, POLL, IN, OUT);

static int lowest_free_fd(int some_fd)
{
	int fd = dup(some_fd);

	close(fd);
	return fd;
}

/*
 * The first rpoll() that has to sleep opens a descriptor, which the library keeps. This is done
 * before the scenario's own calls, as it might never return after them.
 */
static bool sleep_once_in_rpoll(void)
{
	static unsigned int done_for_load;

	if (done_for_load == library_unload_count() + 1)
		return true;

	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), before = lowest_free_fd(timer);
	struct pollfd fds[] = { { timer, POLLIN, 0 }, { -1, 0, 0 } };

	/* On a busy host the timer may be due before rpoll() has thought of sleeping. */
	for (long ns = 1000000; timer >= 0 && lowest_free_fd(timer) == before && ns < 1000000000;
	     ns *= 4) {
		timerfd_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = ns }, NULL);
		rpoll(fds, ARRAY_SIZE(fds), -1);
	}
	close(timer);
	done_for_load = library_unload_count() + 1;
	return timer >= 0;
}

OP(warm_up_rsockets, RETURNS_NOTHING, SKIP_IF(!sleep_once_in_rpoll()),
   ROW(.flags = OP_WARMS | OP_BY_HAND | OP_NO_FAULTS))
{
}

/* A wait until the guest is idle still gives the call a moment to sleep in. */
static int time_to_wait(int timeout)
{
	if (!timeout)
		idle_wait();
	return timeout ?: 5;
}

#define POLL_ROW                                                                           \
	USES(rsocket, sock), OPTIONAL(rsocket, other), FLAGS(events, poll_events, POLLIN), \
		WAIT(timeout, 2000), SKIP_IF(!sleep_once_in_rpoll())

/* Being writable is how a non-blocking rconnect() is known to have ended well. */
OP(rpoll, RETURNS(minus_one), POLL_ROW, TELLS(revents, NULL),
   THEN(if (sock->is_stream && (*revents & (POLLOUT | POLLERR)) == POLLOUT &&
	    !RS_IS(sock, RS_LISTENING)) OBJECT(sock)
		->state |= RS_CONNECTED))
{
	struct pollfd fds[] = { { sock->fd, (short)events, 0 },
				{ other ? other->fd : -1, (short)events, 0 } };
	int ready = rpoll(fds, other ? 2 : 1, time_to_wait(timeout));

	*revents = fds[0].revents;
	return ready ?: fail_with(ETIME);
}

OP(rselect, RETURNS(minus_one), POLL_ROW, ROW(.weight = 4),
   SKIP_IF(sock->fd >= FD_SETSIZE || (other && other->fd >= FD_SETSIZE)))
{
	int wait_ms = time_to_wait(timeout), last = other ? other->fd : sock->fd;
	struct timeval limit = { wait_ms / 1000, wait_ms % 1000 * 1000 };
	fd_set readable, writable;

	FD_ZERO(&readable);
	FD_SET(sock->fd, &readable);
	FD_SET(last, &readable);
	writable = readable;
	return rselect(MAX(sock->fd, last) + 1, events & POLLIN ? &readable : NULL, events & POLLOUT ? &writable : NULL, NULL, &limit) ?:
		       fail_with(ETIME);
}
