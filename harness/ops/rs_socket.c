/* An rsocket's life: making it, connecting it and closing it. */
#include "guest/exec/threads.h"
#include "ops/shared/cm_address.h"
#include "ops/rs.h"

#define OP_FAMILY rsocket_family

CONSTANTS(domains, AF_, INET, INET6);
CONSTANTS(socket_types, SOCK_, STREAM, DGRAM);
CONSTANTS(directions, SHUT_, RD, WR, RDWR);
CONSTANTS(file_flags, O_, NONBLOCK);

static struct rs *rs_adopt(int fd, int is_stream)
{
	static struct rs sockets[4096];
	struct rs sock = { .fd = fd, .is_stream = is_stream };

	return fd < 0 ? NULL : memcpy(&sockets[fd % 4096], &sock, sizeof(sock));
}

/* The library's tables and threads outlive its sockets, so each scenario gets a new process. */
OP(rsocket, MAKES(rsocket), CHOICE(domain, domains, AF_INET),
   CHOICE(type, socket_types, SOCK_STREAM), ROW(.flags = OP_FRESH, .weight = 2))
{
	return rs_adopt(rsocket(domain, type, 0), type == SOCK_STREAM);
}

OP(rbind, RETURNS(minus_one), USES(rsocket, sock, .lacks = RS_BOUND, .sets = RS_BOUND),
   ADDRESS(addr, dev0), PORT(port, 0), SKIP_IF(!addr))
{
	return rbind(sock->fd, SOCKET_ADDRESS(addr, port), ADDRESS_LENGTH(addr));
}

/* One thread serves all listeners, and serves none while a client keeps it waiting. */
OP(rlisten, RETURNS(minus_one),
   USES(rsocket, sock, .lacks = RS_LISTENING | RS_CONNECTED, .sets = RS_BOUND | RS_LISTENING),
   INT(backlog, 4, 0, 8), SKIP_IF(!sock->is_stream || some_thread_awaits_peer()))
{
	return rlisten(sock->fd, backlog);
}

OP(rconnect, RETURNS(minus_one),
   USES(rsocket, sock, .lacks = RS_LISTENING | RS_CONNECTED, .sets = RS_BOUND | RS_CONNECTED),
   ADDRESS(addr, dev0), PORT(port, 0), BLOCKS_IF(true), SKIP_IF(!addr),
   THEN(step->connected = !step->error && sock->is_stream),
   THEN(OBJECT(sock)->state |= step->error == EINPROGRESS ? RS_CONNECTING : 0))
{
	return rconnect(sock->fd, SOCKET_ADDRESS(addr, port), ADDRESS_LENGTH(addr));
}

OP(raccept, MAKES(rsocket), USES(rsocket, listener, .needs = RS_LISTENING, .passing = true),
   BLOCKS_IF(true), THEN(step->connected = !step->error),
   ROW(.flags = OP_CONSUMES, .made_state = RS_BOUND | RS_CONNECTED))
{
	struct sockaddr_storage remote;
	socklen_t length = sizeof(remote);

	return rs_adopt(raccept(listener->fd, (struct sockaddr *)&remote, &length), true);
}

/* These two can make a socket block, and with it the thread that is connecting it. */
#define UNLESS_CONNECTING SKIP_IF(RS_IS(sock, RS_CONNECTING | RS_CONNECTED) == RS_CONNECTING)

OP(rshutdown, RETURNS(minus_one), USES(rsocket, sock, .needs = RS_CONNECTED),
   CHOICE(how, directions, SHUT_RDWR), BLOCKS_IF(true), SKIP_IF(!sock->is_stream),
   UNLESS_CONNECTING)
{
	return rshutdown(sock->fd, how);
}

/* Sets the flags, and reads them back. */
OP(rfcntl, RETURNS(minus_one), USES(rsocket, sock),
   FLAGS(flags, file_flags, O_NONBLOCK, .always_shown = true), UNLESS_CONNECTING, ROW(.weight = 4))
{
	if (rfcntl(sock->fd, F_SETFL, flags))
		return -1;
	return (rfcntl(sock->fd, F_GETFL) & O_NONBLOCK) == flags ? 0 : fail_with(ENOMSG);
}

OP(rclose, RETURNS(minus_one), RELEASES(rsocket, sock), BLOCKS_IF(true),
   SKIP_IF(RS_IS(sock, RS_LISTENING) && some_thread_awaits_peer()),
   ROW(.flags = OP_ALWAYS_RELEASES))
{
	return rclose(sock->fd);
}

#define NAME_ROW USES(rsocket, sock), ADDRESS(addr, none), PORT(port, 0), ROW(.weight = 1)

OP(rgetsockname, RETURNS(minus_one), NAME_ROW)
{
	struct sockaddr_storage name;
	socklen_t length = sizeof(name);

	return rgetsockname(sock->fd, (struct sockaddr *)&name, &length) ?:
		       check_address((struct sockaddr *)&name, addr, port);
}

OP(rgetpeername, RETURNS(minus_one), NAME_ROW)
{
	struct sockaddr_storage name;
	socklen_t length = sizeof(name);

	return rgetpeername(sock->fd, (struct sockaddr *)&name, &length) ?:
		       check_address((struct sockaddr *)&name, addr, port);
}
