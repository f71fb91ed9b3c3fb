/*
 * The other end of a connection, in a process that can be killed. A forked copy of librdmacm
 * would put its objects in the parent's device context, where they outlive it. So the peer
 * gives the kernel its commands itself, and names a queue pair that does not exist.
 */
#include "ops/cm.h"
#include "ops/process.h"
#include "ops/shared/command.h"
#include "ops/shared/support.h"

#define OP_FAMILY process_family

/* The last step that the peer takes. */
enum peer_step {
	PEER_ADDRESS,
	PEER_REQUEST,
	PEER_ACCEPT,
	PEER_DISCONNECT
};

CONSTANTS(peer_steps, PEER_, ADDRESS, REQUEST, ACCEPT, DISCONNECT);

#define PEER_QP_NUM 0xfffff0
#define PEER_UID 1

struct peer {
	int fd;
	uint32_t id;
	/* Where it tells its parent an errno, or 0 once it has its address. */
	int report_fd;
};

static void peer_report(struct peer *peer, int error)
{
	if (peer->report_fd >= 0 && write(peer->report_fd, &error, sizeof(error)) < 0)
		_exit(0);
	peer->report_fd = -1;
}

/* After a failure it keeps what it has, like any program that is about to be killed. */
static void peer_command(struct peer *peer, int number, void *command, size_t size, size_t out)
{
	if (give_command(peer->fd, number, command, size, out)) {
		peer_report(peer, errno);
		await_death();
	}
}

/* Returns the id that the event is about. */
static uint32_t peer_await(struct peer *peer, enum rdma_cm_event_type wanted)
{
	struct ucma_abi_event_resp event = { 0 };
	struct ucma_abi_get_event get = { .response = (uintptr_t)&event };

	do
		peer_command(peer, UCMA_CMD_GET_EVENT, &get, sizeof(get), sizeof(event));
	while (event.event != wanted);
	return event.id;
}

static void peer_create_id(struct peer *peer)
{
	struct ucma_abi_create_id create = {
		.uid = PEER_UID,
		.response = (uintptr_t)&peer->id,
		.ps = RDMA_PS_TCP,
	};

	peer->fd = open("/dev/infiniband/rdma_cm", O_RDWR);
	peer_command(peer, UCMA_CMD_CREATE_ID, &create, sizeof(create), sizeof(peer->id));
}

/* Returns 0 in the peer, which then has an id and nothing of its parent's. */
static pid_t peer_start(struct peer *peer)
{
	int ends[2], error = EPIPE;

	if (pipe(ends))
		return -1;

	pid_t child = fork_dependant();

	if (child == 0) {
		peer->report_fd = dup2(ends[1], STDERR_FILENO + 1);
		closefrom(STDERR_FILENO + 2);
		peer_create_id(peer);
		return 0;
	}
	close(ends[1]);
	if (child < 0 || read(ends[0], &error, sizeof(error)) < 0)
		error = errno;
	close(ends[0]);
	if (error && child > 0 && kill(child, SIGKILL) == 0)
		waitpid(child, NULL, 0);
	return error ? fail_with(error) : child;
}

static void stop_unless(bool goes_on)
{
	if (!goes_on)
		await_death();
}

static _Noreturn void peer_hang_up(struct peer *peer)
{
	struct ucma_abi_disconnect disconnect = { .id = peer->id };

	peer_command(peer, UCMA_CMD_DISCONNECT, &disconnect, sizeof(disconnect), 0);
	await_death();
}

static const struct ucma_abi_conn_param peer_param = {
	.qp_num = PEER_QP_NUM,
	.responder_resources = 1,
	.initiator_depth = 1,
	.valid = 1,
};

#define PEER_ROW                                                      \
	CHOICE(until, peer_steps, PEER_ACCEPT, .always_shown = true), \
		ROW(.flags = OP_NEEDS_MAIN | OP_NO_FAULTS, .weight = 1)

/* A client. It sends the REQ at `request`, the RTU at `accept` and the DREQ at `disconnect`. */
OP(peer_connect, MAKES(process), ADDRESS(src, none), ADDRESS(dst, dev0), PORT(port, 0), PEER_ROW)
{
	struct peer peer = { 0 };
	pid_t child = peer_start(&peer);

	if (child != 0)
		return child;

	struct ucma_abi_resolve_ip resolve = {
		.src_addr = ip_address(src, 0),
		.dst_addr = ip_address(dst, port),
		.id = peer.id,
		.timeout_ms = 1000,
	};
	struct ucma_abi_resolve_route route = { .id = peer.id, .timeout_ms = 1000 };
	struct ucma_abi_connect request = { .conn_param = peer_param, .id = peer.id };
	struct ucma_abi_accept ready = { .id = peer.id };

	peer_command(&peer, UCMA_CMD_RESOLVE_IP, &resolve, sizeof(resolve), 0);
	peer_report(&peer, 0);
	stop_unless(until >= PEER_REQUEST);
	peer_await(&peer, RDMA_CM_EVENT_ADDR_RESOLVED);
	peer_command(&peer, UCMA_CMD_RESOLVE_ROUTE, &route, sizeof(route), 0);
	peer_await(&peer, RDMA_CM_EVENT_ROUTE_RESOLVED);
	peer_command(&peer, UCMA_CMD_CONNECT, &request, sizeof(request), 0);
	stop_unless(until >= PEER_ACCEPT);
	peer_await(&peer, RDMA_CM_EVENT_CONNECT_RESPONSE);
	peer_command(&peer, UCMA_CMD_ACCEPT, &ready, sizeof(ready), 0);
	stop_unless(until >= PEER_DISCONNECT);
	peer_hang_up(&peer);
}

/* A server. It reads the REQ at `request`, sends the REP at `accept`, and so on. */
OP(peer_listen, MAKES(process), ADDRESS(addr, dev0), PORT(port, 0), PEER_ROW)
{
	struct peer peer = { 0 };
	pid_t child = peer_start(&peer);

	if (child != 0)
		return child;

	struct ucma_abi_bind_ip local = { .addr = ip_address(addr, port), .id = peer.id };
	struct ucma_abi_listen passive = { .id = peer.id, .backlog = 4 };
	struct ucma_abi_accept reply = { .uid = PEER_UID, .conn_param = peer_param };

	peer_command(&peer, UCMA_CMD_BIND_IP, &local, sizeof(local), 0);
	peer_command(&peer, UCMA_CMD_LISTEN, &passive, sizeof(passive), 0);
	peer_report(&peer, 0);
	stop_unless(until >= PEER_REQUEST);
	reply.id = peer.id = peer_await(&peer, RDMA_CM_EVENT_CONNECT_REQUEST);
	stop_unless(until >= PEER_ACCEPT);
	peer_command(&peer, UCMA_CMD_ACCEPT, &reply, sizeof(reply), 0);
	stop_unless(until >= PEER_DISCONNECT);
	peer_await(&peer, RDMA_CM_EVENT_ESTABLISHED);
	peer_hang_up(&peer);
}
