/* Describes the program's calls for --record, in the format of watch/host/recording.h. */
#pragma once

#include <sys/socket.h>

#include "watch/preload/wrapper.h"

/* Which moment of a call decides its position in the recording. */
enum turn {
	/* The start, for a call whose effect other threads can see before it returns. */
	AS_BEGUN,
	/* The end of its wait, for a call that waits for another thread or process. */
	AS_WOKEN,
	AS_ENDED,
};

bool is_recorded(const struct wrapped_call *call);
/* Only the first calls on the data path are recorded. */
bool is_data_recorded(const struct wrapped_call *call);
void describe_call(enum turn turn, const char *op, const char *format, ...) PRINTF(3, 4);

#define RECORD_AS(turn, op, ...) \
	(is_recorded(&call) ? describe_call(turn, op, __VA_ARGS__) : (void)0)
#define RECORD(...) RECORD_AS(AS_BEGUN, __func__, __VA_ARGS__)
/* Reports a call that cannot be recorded, so that the user gets a note about it. */
#define LEAVE_OUT(op) RECORD_AS(AS_BEGUN, op, RECORD_LEFT_OUT)

struct words {
	char text[256];
};

/* Describes the address as the argument @name, and its port as @port_name if that is given. */
struct words describe_address(const char *name, const struct sockaddr *address,
			      const char *port_name);
struct words describe_gid(const char *name, const union ibv_gid *gid);
struct words describe_qp_attributes(const struct ibv_qp_init_attr *attributes);
