/* The kinds of rsockets, librdmacm's sockets. */
#pragma once

#include <rdma/rsocket.h>

#include "ops/cm.h"

FAMILY(rsocket, LIBRDMACM);
FAMILY(repoll, LIBRDMACM);

#define MAPPED_SIZE ((int)sizeof(((struct rs *)0)->mapped))

struct rs {
	int fd, is_stream;
	size_t sent, received; /* only for transfers: how far the stream has come each way */
	unsigned char mapped[4096]; /* only for riomap(), which offers it to the peer */
};

KIND(rsocket, struct rs *, "sock", .flags = KIND_ONE_THREAD);

enum rs_state {
	RS_BOUND = BIT(0),
	RS_LISTENING = BIT(1),
	/* A non-blocking rconnect() has begun. */
	RS_CONNECTING = BIT(2),
	RS_CONNECTED = BIT(3),
	RS_MAPPED = BIT(4),
};

#define RS_IS(name, bits) (OBJECT(name)->state & (bits))
