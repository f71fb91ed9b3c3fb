/* Describes the program's calls for a recording, in the words that watch/record.h reads. */
#pragma once

#include <sys/socket.h>

#include "watch/preload/call.h"

enum turn {
	/* Others can see its effect before it returns, so its place is where it began. */
	AS_BEGUN,
	/* It waits for what others do. */
	AS_WOKEN,
	AS_ENDED,
};

bool record_wanted(const struct call *call);
/* Only the first calls on the data path are recorded. */
bool record_data_wanted(const struct call *call);
void record_call(enum turn turn, const char *op, const char *format, ...) PRINTF(3, 4);

#define RECORD_AS(turn, op, ...) \
	(record_wanted(&call) ? record_call(turn, op, __VA_ARGS__) : (void)0)
#define RECORD(...) RECORD_AS(AS_BEGUN, __func__, __VA_ARGS__)
/* So that the user hears of it. */
#define LEAVE_OUT(op) RECORD_AS(AS_BEGUN, op, RECORD_LEFT_OUT)

struct words {
	char text[256];
};

/* A word for the address, and with @port_name one for its port. */
struct words record_address(const char *name, const struct sockaddr *address,
			    const char *port_name);
struct words record_gid(const char *name, const union ibv_gid *gid);
struct words record_qp_attributes(const struct ibv_qp_init_attr *attributes);
