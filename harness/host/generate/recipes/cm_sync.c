/* Orders of calls for endpoints and other synchronous ids. */
#include "host/generate/recipes/cm.h"
#include "ops/cm.h"

#define OP_FAMILY endpoint_family

static void write_endpoints(struct rng *rng, struct text *out, const char *transport)
{
	struct route route = cm_pick_route(rng);

	text_printf(out,
		    "here = rdma_getaddrinfo(node=%1$s, port=%4$zu, flags=passive, %5$s)\n"
		    "listener = rdma_create_ep(here)\n"
		    "rdma_listen(listener)\n"
		    "there = rdma_getaddrinfo(node=%3$s, port=%4$zu, src=%2$s, %5$s)\n"
		    "client = rdma_create_ep(there)\n"
		    "thread()\nrdma_connect(client)\n"
		    "server = rdma_get_request(listener)\n",
		    route.listen, route.src, route.dst, route.port, transport);
}

RECIPE(endpoint_connection, 8)
{
	write_endpoints(rng, out,
			ONE_OF(rng, "ps=tcp", "ps=tcp", "ps=ib, type=uc", "ps=udp, type=ud"));
	text_puts(out, rng_percent(rng, 90) ? "rdma_accept(server)\n" : "rdma_reject(server)\n");
	SOME_OF(rng, out, "rdma_destroy_ep(client)\n", "rdma_destroy_ep(server)\n",
		"rdma_destroy_ep(listener)\n", "rdma_freeaddrinfo(there)\n");
}

RECIPE(endpoint_traffic, 6)
{
	write_endpoints(rng, out, "ps=tcp");
	text_puts(out, "rdma_accept(server)\n"
		       "local = rdma_reg_msgs(client)\n"
		       "source = rdma_reg_read(server)\n"
		       "sink = rdma_reg_write(server)\n");
	SOME_OF(rng, out,
		"rdma_post_recv(server, sink)\nrdma_post_send(client, local)\n"
		"rdma_get_send_comp(client)\nrdma_get_recv_comp(server)\n",
		"rdma_post_read(client, local, source)\nrdma_get_send_comp(client)\n",
		"rdma_post_write(client, local, sink)\nrdma_get_send_comp(client)\n");
	text_puts(out,
		  ONE_OF(rng, "", "thread()\nrdma_disconnect(client)\nrdma_disconnect(server)\n"));
}

/* A synchronous client, and a server that reads events. */
RECIPE(synchronous_client, 4)
{
	struct route route = cm_pick_route(rng);
	const char *ps = ONE_OF(rng, "tcp", "tcp", "udp");

	cm_write_listener(out, &route, ps);
	text_printf(out,
		    "client = rdma_create_id(ps=%s)\n"
		    "rdma_resolve_addr(client, src=%s, dst=%s, port=%zu)\n"
		    "rdma_resolve_route(client)\n"
		    "rdma_create_qp(client)\n"
		    "thread()\nrdma_connect(client)\n"
		    "server = expect(server_ch, event=connect_request)\n"
		    "rdma_create_qp(server)\n"
		    "rdma_accept(server)\n"
		    "expect(server_ch, event=established)\n",
		    ps, route.src, route.dst, route.port);
}
