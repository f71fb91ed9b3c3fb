/* epoll for rsockets, from rdma-core 65. Each set has a thread of the library's own. */
#include <sys/epoll.h>

#include "ops/rs.h"
#include "ops/shared/newer.h"
#include "ops/shared/rpoll.h"

#define OP_FAMILY repoll_family

#define MOST_EVENTS 4

KIND(repoll, int, "ep", .flags = KIND_DESCRIPTOR | KIND_ONE_THREAD);
KIND(repoll_entry, void *, "entry");

CONSTANTS(epoll_events, EPOLL, IN, OUT);
CONSTANTS(create_flags, O_, CLOEXEC, NONBLOCK);

#define ENTRY USES(repoll, ep), USES(rsocket, sock), ROW(.requires = CAN_REPOLL)
#define EVENTS FLAGS(events, epoll_events, EPOLLIN)

/* Unlike epoll_ctl(), it returns the errno. */
static int change_entry(int ep, int change, int fd, int events)
{
	int (*control)(int, int, int, struct epoll_event *) = newer_cm_function("repoll_ctl");

	return control(ep, change, fd, &(struct epoll_event){ .events = events, .data.fd = fd });
}

OP(repoll_create, MAKES(repoll), FLAGS(flags, create_flags, 0), SKIP_IF(!sleep_once_in_rpoll()),
   ROW(.requires = CAN_REPOLL, .flags = OP_FRESH, .weight = 4))
{
	int (*create)(int) = newer_cm_function("repoll_create");

	return create(flags);
}

/* The library does not take a closed socket out of its sets, so an entry keeps the socket open. */
OP(repoll_ctl_add, RETURNS(returned_errno), ENTRY, EVENTS, ATTACHES(repoll_entry))
{
	return change_entry(ep, EPOLL_CTL_ADD, sock->fd, events);
}

OP(repoll_ctl_mod, RETURNS(returned_errno), ENTRY, EVENTS, ROW(.weight = 4))
{
	return change_entry(ep, EPOLL_CTL_MOD, sock->fd, events);
}

OP(repoll_ctl_del, RETURNS(returned_errno), ENTRY, DETACHES(repoll_entry), ROW(.weight = 4))
{
	return change_entry(ep, EPOLL_CTL_DEL, sock->fd, 0);
}

/* It polls the set's sockets, on which no other thread may make a call meanwhile. */
OP(repoll_wait, RETURNS(minus_one), USES(repoll, ep), RANGE(maxevents, MOST_EVENTS, 1, MOST_EVENTS),
   WAIT(timeout, 2000), ROW(.requires = CAN_REPOLL, .flags = OP_ALONE))
{
	int (*await)(int, struct epoll_event *, int, int) = newer_cm_function("repoll_wait");
	struct epoll_event ready[MOST_EVENTS];
	int count = await(ep, ready, maxevents, time_to_wait(timeout));

	/* It returns an errno as a positive number, which only its size tells from a count. */
	if (count > maxevents)
		return fail_with(count);
	return count ? count : fail_with(ETIME);
}

OP(repoll_close, RETURNS(returned_errno), RELEASES(repoll, ep),
   ROW(.requires = CAN_REPOLL, .in_use = IN_USE_REFUSED, .weight = 4))
{
	return rclose(ep);
}
