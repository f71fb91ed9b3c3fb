/* The kinds of rsockets, librdmacm's sockets. */
#pragma once

#include <rdma/rsocket.h>

#include "ops/cm.h"

FAMILY(rsocket, LIBRDMACM);
FAMILY(repoll, LIBRDMACM);

#define MAPPED_SIZE 4096

struct rs {
	int fd;
	bool is_stream;
	/* How far the stream has come each way, which says what the next bytes must be. */
	size_t sent, received;
	/* What riomap() offers to the peer. */
	unsigned char mapped[MAPPED_SIZE];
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
