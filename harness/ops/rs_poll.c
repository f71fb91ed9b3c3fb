/* Waiting for rsockets. */
#include "ops/rs.h"
#include "ops/shared/rpoll.h"
#include "ops/shared/support.h"

#define OP_FAMILY rsocket_family

CONSTANTS(poll_events, POLL, IN, OUT);

OP(warm_up_rsockets, RETURNS_NOTHING, SKIP_IF(!sleep_once_in_rpoll()),
   ROW(.flags = OP_WARMS | OP_BY_HAND | OP_NO_FAULTS))
{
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
	int ready = rpoll(fds, other ? 2 : 1, timeout ?: time_to_wait(0));

	*revents = fds[0].revents;
	return ready ?: fail_with(ETIME);
}

OP(rselect, RETURNS(minus_one), POLL_ROW, ROW(.weight = 4),
   SKIP_IF(sock->fd >= FD_SETSIZE || (other && other->fd >= FD_SETSIZE)))
{
	int wait_ms = time_to_wait(timeout), last = other ? other->fd : sock->fd;
	struct timeval limit = { wait_ms / 1000, wait_ms % 1000 * 1000 };
	fd_set readable;

	FD_ZERO(&readable);
	FD_SET(sock->fd, &readable);
	FD_SET(last, &readable);

	fd_set writable = readable;

	return rselect(MAX(sock->fd, last) + 1, events & POLLIN ? &readable : NULL, events & POLLOUT ? &writable : NULL, NULL, &limit) ?:
		       fail_with(ETIME);
}
