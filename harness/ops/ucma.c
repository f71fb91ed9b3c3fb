/*
 * librdmacm forbids two calls on one id at once, but the kernel must survive them. These ops give
 * it the commands directly, and know an id only by its number, so any two of them may race.
 */
#include "ops/ucma.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ops/cm.h"
#include "ops/shared/command.h"
#include "ops/shared/verbs_address.h"

#define OP_FAMILY ucma_family

/* Only a kernel that can force an order makes these worth their time. */
#define UCMA_ROW(how_often) ROW(.requires = CAN_PREEMPT_KERNEL, .weight = (how_often))

struct raw_id {
	/* The id is on the first, until a migration swaps them. */
	int file, other_file;
	uint32_t id, group;
};

KIND(raw_id, struct raw_id *, "raw");

static void close_raw_id(struct raw_id *raw)
{
	int error = errno;

	close(raw->file);
	close(raw->other_file);
	free(raw);
	errno = error;
}

OP(ucma_open, MAKES(raw_id), CHOICE(ps, port_spaces, RDMA_PS_TCP), UCMA_ROW(1))
{
	struct raw_id *raw = malloc(sizeof(*raw));

	if (!raw)
		return NULL;

	struct ucma_abi_create_id create = {
		.uid = 1,
		.response = (uintptr_t)&raw->id,
		.ps = ps,
		.qp_type = IBV_QPT_RC,
	};

	raw->file = open("/dev/infiniband/rdma_cm", O_RDWR | O_NONBLOCK);
	raw->other_file = open("/dev/infiniband/rdma_cm", O_RDWR | O_NONBLOCK);
	raw->group = UINT32_MAX;
	if (give_command(raw->file, UCMA_CMD_CREATE_ID, &create, sizeof(create), sizeof(raw->id)) ==
	    0)
		return raw;
	close_raw_id(raw);
	return NULL;
}

OP(ucma_close, RETURNS_NOTHING, RELEASES(raw_id, raw), UCMA_ROW(1))
{
	close_raw_id(raw);
}

OP(ucma_bind, RETURNS(minus_one), USES(raw_id, raw), ADDRESS(addr, dev0), PORT(port, 0),
   UCMA_ROW(3))
{
	struct ucma_abi_bind_ip local = { .addr = ip_address(addr, port), .id = raw->id };

	return give_command(raw->file, UCMA_CMD_BIND_IP, &local, sizeof(local), 0);
}

OP(ucma_resolve_addr, RETURNS(minus_one), USES(raw_id, raw), ADDRESS(dst, dev0), PORT(port, 0),
   UCMA_ROW(3))
{
	struct ucma_abi_resolve_ip resolve = { .dst_addr = ip_address(dst, port),
					       .id = raw->id,
					       .timeout_ms = 1000 };

	return give_command(raw->file, UCMA_CMD_RESOLVE_IP, &resolve, sizeof(resolve), 0);
}

OP(ucma_resolve_route, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(3))
{
	struct ucma_abi_resolve_route route = { .id = raw->id, .timeout_ms = 1000 };

	return give_command(raw->file, UCMA_CMD_RESOLVE_ROUTE, &route, sizeof(route), 0);
}

OP(ucma_listen, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(3))
{
	struct ucma_abi_listen passive = { .id = raw->id, .backlog = 4 };

	return give_command(raw->file, UCMA_CMD_LISTEN, &passive, sizeof(passive), 0);
}

/* It names a queue pair that does not exist. */
OP(ucma_connect, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(3))
{
	struct ucma_abi_connect request = { .conn_param = { .qp_num = 0xfffff0, .valid = 1 },
					    .id = raw->id };

	return give_command(raw->file, UCMA_CMD_CONNECT, &request, sizeof(request), 0);
}

OP(ucma_disconnect, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(2))
{
	struct ucma_abi_disconnect disconnect = { .id = raw->id };

	return give_command(raw->file, UCMA_CMD_DISCONNECT, &disconnect, sizeof(disconnect), 0);
}

OP(ucma_query_route, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(2))
{
	struct ucma_abi_query_route_resp route;
	struct ucma_abi_query query = { .response = (uintptr_t)&route, .id = raw->id };

	return give_command(raw->file, UCMA_CMD_QUERY_ROUTE, &query, sizeof(query), sizeof(route));
}

/* EAGAIN if there is none. */
OP(ucma_get_event, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(3))
{
	struct ucma_abi_event_resp event;
	struct ucma_abi_get_event get = { .response = (uintptr_t)&event };

	return give_command(raw->file, UCMA_CMD_GET_EVENT, &get, sizeof(get), sizeof(event));
}

OP(ucma_join, RETURNS(minus_one), USES(raw_id, raw), GROUP(addr), UCMA_ROW(3))
{
	struct ucma_abi_join_ip_mcast join = {
		.response = (uintptr_t)&raw->group,
		.addr = ip_address(addr, 0),
		.id = raw->id,
	};

	return give_command(raw->file, UCMA_CMD_JOIN_IP_MCAST, &join, sizeof(join),
			    sizeof(raw->group));
}

/* Leaves the group that was joined last. */
OP(ucma_leave, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(3))
{
	uint32_t events;
	struct ucma_abi_destroy_id leave = { .response = (uintptr_t)&events, .id = raw->group };

	return give_command(raw->file, UCMA_CMD_LEAVE_MCAST, &leave, sizeof(leave), sizeof(events));
}

OP(ucma_migrate, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(3))
{
	uint32_t events;
	int from = raw->file, to = raw->other_file;
	struct ucma_abi_migrate_id migrate = { .response = (uintptr_t)&events,
					       .id = raw->id,
					       .fd = from };

	if (give_command(to, UCMA_CMD_MIGRATE_ID, &migrate, sizeof(migrate), sizeof(events)))
		return -1;
	raw->file = to;
	raw->other_file = from;
	return 0;
}

/* The handle stays, so that later commands name an id that has gone. */
OP(ucma_destroy_id, RETURNS(minus_one), USES(raw_id, raw), UCMA_ROW(4))
{
	uint32_t events;
	struct ucma_abi_destroy_id destroy = { .response = (uintptr_t)&events, .id = raw->id };

	return give_command(raw->file, UCMA_CMD_DESTROY_ID, &destroy, sizeof(destroy),
			    sizeof(events));
}
