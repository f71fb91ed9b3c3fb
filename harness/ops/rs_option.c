/* An rsocket's options. */
#include <netinet/tcp.h>

#include "ops/rs.h"
#include "ops/shared/support.h"

#define OP_FAMILY rsocket_family

/* One number holds an option's level and its name. */
#define OPTION(level, name) { #name, (level) << 8 | (name), "(" #level " << 8 | " #name ")" },
#define USUAL_OPTION (SOL_SOCKET << 8 | SO_REUSEADDR)

/* clang-format off */
static const struct constant socket_options[] = {
	OPTION(SOL_SOCKET, SO_REUSEADDR)
	OPTION(SOL_SOCKET, SO_RCVBUF)
	OPTION(SOL_SOCKET, SO_SNDBUF)
	OPTION(SOL_SOCKET, SO_LINGER)
	OPTION(SOL_SOCKET, SO_KEEPALIVE)
	OPTION(SOL_SOCKET, SO_OOBINLINE)
	OPTION(SOL_SOCKET, SO_ERROR)
	OPTION(IPPROTO_TCP, TCP_KEEPIDLE)
	OPTION(IPPROTO_TCP, TCP_NODELAY)
	OPTION(IPPROTO_TCP, TCP_MAXSEG)
	OPTION(IPPROTO_IPV6, IPV6_V6ONLY)
	OPTION(SOL_RDMA, RDMA_SQSIZE)
	OPTION(SOL_RDMA, RDMA_RQSIZE)
	OPTION(SOL_RDMA, RDMA_INLINE)
	OPTION(SOL_RDMA, RDMA_IOMAPSIZE)
	{ 0 },
};
/* clang-format on */

#define OPTION_ROW \
	USES(rsocket, sock), CHOICE(optname, socket_options, USUAL_OPTION, .always_shown = true)

OP(rsetsockopt, RETURNS(minus_one), OPTION_ROW, RANGE(value, 1, 0, 8192, .always_shown = true))
{
	struct linger linger = { .l_onoff = value };

	if (optname == (SOL_SOCKET << 8 | SO_LINGER))
		return rsetsockopt(sock->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger));
	return rsetsockopt(sock->fd, optname >> 8, optname & 0xff, &value, sizeof(value));
}

/* ENOMSG if a value is given and the option has another. */
OP(rgetsockopt, RETURNS(minus_one), OPTION_ROW, INT(value, -1, -1, 1), ROW(.weight = 3))
{
	struct linger found = { 0 };
	socklen_t length = sizeof(found);

	if (rgetsockopt(sock->fd, optname >> 8, optname & 0xff, &found, &length))
		return -1;
	return value < 0 || found.l_onoff == value ? 0 : fail_with(ENOMSG);
}
