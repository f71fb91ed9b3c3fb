/* Orders of calls with a peer that dies, a child that shares, and threads that race. */
#include "host/generate/recipes/cm.h"
#include "ops/process.h"

#define OP_FAMILY process_family

/* Writes the steps of the surviving side, and kills the peer before one of them or after all. */
static void write_with_death(struct rng *rng, struct text *out, const char *const *steps,
			     size_t count)
{
	size_t last = rng_below(rng, count + 1);

	for (size_t i = 0; i <= count; i++) {
		text_puts(out, i == last ? "kill(peer)\n" : "");
		text_puts(out, i < count ? steps[i] : "");
	}
}

RECIPE(dying_client, 3)
{
	static const char *const steps[] = {
		"server = expect(server_ch, event=connect_request)\nrdma_create_qp(server)\n",
		"rdma_accept(server)\n",
		"expect(server_ch, event=established)\n",
		"expect(server_ch, event=disconnected)\n",
	};
	struct route route = cm_pick_route(rng);

	cm_write_listener(out, &route, "tcp");
	text_printf(out, "peer = peer_connect(src=%s, dst=%s, port=%zu, until=%s)\n", route.src,
		    route.dst, route.port,
		    ONE_OF(rng, "request", "accept", "accept", "disconnect"));
	write_with_death(rng, out, steps, ARRAY_SIZE(steps));
}

RECIPE(dying_server, 3)
{
	static const char *const steps[] = {
		"rdma_create_qp(client)\nrdma_connect(client)\n",
		"expect(client_ch, event=established)\n",
		"expect(client_ch, event=disconnected)\n",
	};
	struct route route = cm_pick_route(rng);

	text_printf(out,
		    "peer = peer_listen(addr=%s, port=%zu, until=%s)\n"
		    "client_ch = rdma_create_event_channel()\n",
		    route.listen, route.port,
		    ONE_OF(rng, "address", "request", "accept", "accept", "disconnect"));
	cm_write_client(out, &route, "tcp", "client");
	write_with_death(rng, out, steps, ARRAY_SIZE(steps));
}

RECIPE(forked_connection, 2)
{
	cm_write_connection(rng, out);
	text_printf(out, "child = fork(close_fds=%zu)\n", rng_below(rng, 2));
	SOME_OF(rng, out, "rdma_disconnect(client)\n", "kill(child)\n",
		"rdma_destroy_qp(server)\nrdma_destroy_id(server)\n",
		"rdma_destroy_id(listener)\n");
}

/* Each side's next step in a handshake meets one of the other side's. */
RECIPE(racing_handshake, 6)
{
	struct route route = cm_pick_route(rng);
	size_t head_start_us = rng_below(rng, 1500);

	cm_write_listener(out, &route, "tcp");
	text_puts(out, "client_ch = rdma_create_event_channel()\n");
	cm_write_client(out, &route, "tcp", "client");
	if (rng_percent(rng, 25)) {
		text_printf(out,
			    "rdma_connect(client)\nthread(head_start_us=%zu)\nrdma_destroy_id(%s)\n"
			    "expect(server_ch, event=connect_request)\n",
			    head_start_us, ONE_OF(rng, "client", "listener"));
		return;
	}
	text_printf(out,
		    "rdma_create_qp(client)\nrdma_connect(client)\n"
		    "server = expect(server_ch, event=connect_request)\nrdma_accept(server)\n"
		    "%sthread(head_start_us=%zu)\n%s%s",
		    rng_percent(rng, 70) ? "expect(client_ch, event=established)\n" : "",
		    head_start_us,
		    ONE_OF(rng, "rdma_disconnect(server)\n", "rdma_destroy_id(server)\n"),
		    ONE_OF(rng, "rdma_disconnect(client)\n", "rdma_destroy_id(listener)\n",
			   "expect(server_ch, event=established)\n"));
}
