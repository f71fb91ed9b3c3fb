/* Orders of connection manager calls to start from. */
#include "host/generate/recipes/cm.h"

#include "ops/cm.h"

#define OP_FAMILY cm_family

#define CLIENT_CHANNEL "client_ch = rdma_create_event_channel()\n"
#define REQUEST_ARRIVES "server = expect(server_ch, event=connect_request)\n"
#define BOTH_ESTABLISHED \
	"expect(client_ch, event=established)\nexpect(server_ch, event=established)\n"

struct route cm_pick_route(struct rng *rng)
{
	static const struct route routes[] = {
		{ "dev0", "none", "dev0", 0 },	     { "dev1", "dev0", "dev1", 0 },
		{ "dev0", "dev1", "dev0", 0 },	     { "any", "none", "dev1", 0 },
		{ "dev0_v6", "none", "dev0_v6", 0 }, { "any_v6", "dev0_v6", "dev1_v6", 0 },
	};
	struct route route = routes[rng_below(rng, ARRAY_SIZE(routes))];

	route.port = 7471 + rng_below(rng, 4);
	return route;
}

void write_some_of(struct rng *rng, struct text *out, const char **lines, size_t count)
{
	for (; count; count--) {
		size_t picked = rng_below(rng, count);

		text_puts(out, rng_percent(rng, 60) ? lines[picked] : "");
		lines[picked] = lines[count - 1];
	}
}

void cm_write_listener(struct text *out, const struct route *route, const char *ps)
{
	text_printf(out,
		    "server_ch = rdma_create_event_channel()\n"
		    "listener = rdma_create_id(server_ch, ps=%s)\n"
		    "rdma_bind_addr(listener, addr=%s, port=%zu)\n"
		    "rdma_listen(listener)\n",
		    ps, route->listen, route->port);
}

void cm_write_client(struct text *out, const struct route *route, const char *ps, const char *name)
{
	text_printf(out,
		    "%1$s = rdma_create_id(client_ch, ps=%2$s)\n"
		    "rdma_resolve_addr(%1$s, src=%3$s, dst=%4$s, port=%5$zu)\n"
		    "expect(client_ch, event=addr_resolved)\n"
		    "rdma_resolve_route(%1$s)\n"
		    "expect(client_ch, event=route_resolved)\n",
		    name, ps, route->src, route->dst, route->port);
}

static struct route write_both_ends(struct rng *rng, struct text *out, const char *ps)
{
	struct route route = cm_pick_route(rng);

	cm_write_listener(out, &route, ps);
	text_puts(out, CLIENT_CHANNEL);
	cm_write_client(out, &route, ps, "client");
	return route;
}

static void write_own_queues(struct text *out, const char *id)
{
	text_printf(out,
		    "%1$s_ctx = rdma_id_context(%1$s)\n"
		    "%1$s_pd = ibv_alloc_pd(%1$s_ctx)\n"
		    "%1$s_cq = ibv_create_cq(%1$s_ctx)\n",
		    id);
}

static void write_qp(struct rng *rng, struct text *out, const char *id)
{
	if (rng_percent(rng, 8))
		text_printf(out, "%s(%s)\n", ONE_OF(rng, "rdma_create_srq", "rdma_create_srq_ex"),
			    id);
	if (rng_percent(rng, 75)) {
		text_printf(out, "rdma_create_qp(%s)\n", id);
		return;
	}
	write_own_queues(out, id);
	text_printf(out, "rdma_create_qp(%1$s, pd=%1$s_pd, send_cq=%1$s_cq, recv_cq=%1$s_cq)\n",
		    id);
}

static void write_lent_qp(struct text *out, const char *create, const char *id)
{
	text_printf(out,
		    "%2$s(%1$s, max_inline_data=64)\n"
		    "%1$s_pd = rdma_id_pd(%1$s)\n"
		    "%1$s_qp = rdma_id_qp(%1$s)\n"
		    "%1$s_send_cq = rdma_id_send_cq(%1$s)\n"
		    "%1$s_recv_cq = rdma_id_recv_cq(%1$s)\n",
		    id, create);
}

static void write_lent_connection(struct rng *rng, struct text *out, const char *create)
{
	write_both_ends(rng, out, "tcp");
	write_lent_qp(out, create, "client");
	text_puts(out, "rdma_connect(client)\n" REQUEST_ARRIVES);
	write_lent_qp(out, create, "server");
	text_puts(out, "rdma_accept(server)\n" BOTH_ESTABLISHED);
}

void cm_write_connection(struct rng *rng, struct text *out)
{
	write_lent_connection(rng, out, "rdma_create_qp");
}

void cm_write_extended_connection(struct rng *rng, struct text *out)
{
	write_lent_connection(rng, out, "rdma_create_qp_ex");
}

static void write_request(struct rng *rng, struct text *out)
{
	write_both_ends(rng, out, ONE_OF(rng, "tcp", "tcp", "tcp", "tcp", "tcp", "ib", "udp"));
	if (rng_percent(rng, 10))
		text_printf(out, "rdma_set_option(client, optname=%s, value=12)\n",
			    ONE_OF(rng, "tos", "ack_timeout"));
	write_qp(rng, out, "client");
	text_printf(out, "rdma_connect(client%s)\n",
		    ONE_OF(rng, "", "", "", ", private_data_len=56", ", conn_param=0"));
}

static void write_acceptance(struct rng *rng, struct text *out)
{
	write_qp(rng, out, "server");
	text_printf(out, "rdma_accept(server%s)\n" BOTH_ESTABLISHED,
		    ONE_OF(rng, "", "", "", ", private_data_len=128", ", conn_param=0"));
}

static void write_parting(struct rng *rng, struct text *out)
{
	text_puts(out, ONE_OF(rng, "",
			      "rdma_disconnect(client)\nexpect(server_ch, event=disconnected)\n",
			      "rdma_disconnect(server)\nexpect(client_ch, event=disconnected)\n"
			      "rdma_disconnect(client)\nexpect(server_ch, event=disconnected)\n"));
}

RECIPE(connection, 200)
{
	write_request(rng, out);
	text_puts(out, REQUEST_ARRIVES);
	write_acceptance(rng, out);
	write_parting(rng, out);
}

RECIPE(rejection, 6)
{
	write_request(rng, out);
	text_puts(out, REQUEST_ARRIVES);
	text_puts(out,
		  ONE_OF(rng, "rdma_reject(server)\n", "rdma_reject(server, private_data_len=64)\n",
			 "rdma_reject_ece(server)\n", "rdma_destroy_id(server)\n"));
	text_puts(out, "expect(client_ch, event=rejected)\n");
}

RECIPE(raw_events, 8)
{
	write_request(rng, out);
	text_puts(out, "request = rdma_get_cm_event(server_ch)\nserver = rdma_event_id(request)\n");
	text_puts(out, rng_percent(rng, 50) ? "rdma_ack_cm_event(request)\n" : "");
	write_qp(rng, out, "server");
	text_puts(out, "rdma_accept(server)\n"
		       "reply = rdma_get_cm_event(client_ch)\n"
		       "ready = rdma_get_cm_event(server_ch)\n");
	SOME_OF(rng, out, "rdma_ack_cm_event(reply)\n", "rdma_ack_cm_event(ready)\n",
		"rdma_disconnect(client)\n");
}

/* An id moves with the events that it has not read. */
RECIPE(migration, 8)
{
	bool listener_moves = rng_percent(rng, 5);

	write_request(rng, out);
	text_puts(out, "other_ch = rdma_create_event_channel()\n");
	text_puts(out, listener_moves ? "rdma_migrate_id(listener, other_ch)\n"
					"server = expect(other_ch, event=connect_request)\n" :
					REQUEST_ARRIVES);
	text_puts(out, "rdma_create_qp(server)\n"
		       "rdma_accept(server)\n"
		       "expect(client_ch, event=established)\n"
		       "rdma_migrate_id(server, other_ch)\n"
		       "expect(other_ch, event=established)\n");
	SOME_OF(rng, out, "rdma_migrate_id(client)\n", "rdma_disconnect(client)\n",
		"rdma_migrate_id(server, client_ch)\n");
}

static void write_outside_qp(struct text *out, const char *id)
{
	write_own_queues(out, id);
	text_printf(out,
		    "%1$s_qp = ibv_create_qp(%1$s_pd, %1$s_cq, %1$s_cq)\n"
		    "rdma_init_qp_attr(%1$s, qp=%1$s_qp, qp_state=init)\n",
		    id);
}

static void write_readiness(struct text *out, const char *id)
{
	text_printf(out,
		    "rdma_init_qp_attr(%1$s, qp=%1$s_qp, qp_state=rtr)\n"
		    "rdma_init_qp_attr(%1$s, qp=%1$s_qp, qp_state=rts)\n",
		    id);
}

RECIPE(outside_queue_pairs, 8)
{
	bool with_ece = rng_percent(rng, 40);

	write_both_ends(rng, out, "tcp");
	write_outside_qp(out, "client");
	text_puts(out, with_ece ? "rdma_set_local_ece(client)\n" : "");
	text_puts(out, "rdma_connect(client, qp=client_qp)\n" REQUEST_ARRIVES);
	text_puts(out, with_ece ? "rdma_get_remote_ece(server)\nrdma_set_local_ece(server)\n" : "");
	write_outside_qp(out, "server");
	write_readiness(out, "server");
	text_puts(out,
		  "rdma_accept(server, qp=server_qp)\nexpect(client_ch, event=connect_response)\n");
	write_readiness(out, "client");
	text_puts(out, ONE_OF(rng, "rdma_establish(client)\n", "rdma_establish(client)\n",
			      "rdma_notify(server)\n"));
	text_puts(out, "expect(server_ch, event=established)\n");
	write_parting(rng, out);
}

/* Several connections of one device on one PD and one CQ. Any of them may be turned down. */
RECIPE(shared_pd, 6)
{
	const struct route route = { "dev0", "none", "dev0", 7471 };

	cm_write_listener(out, &route, "tcp");
	text_puts(out,
		  ONE_OF(rng, "ctx = rdma_id_context(listener)\n",
			 "devices = rdma_get_devices()\nctx = rdma_device_context(devices, dev=0)\n"
			 "rdma_free_devices(devices)\n"));
	text_puts(out, "pd = ibv_alloc_pd(ctx)\ncq = ibv_create_cq(ctx)\n" CLIENT_CHANNEL);
	for (size_t i = 2 + rng_below(rng, 2); i; i--) {
		auto_free char *client = xasprintf("client%zu", i);

		cm_write_client(out, &route, "tcp", client);
		text_printf(out,
			    "rdma_create_qp(%1$s, pd=pd, send_cq=cq, recv_cq=cq)\n"
			    "rdma_connect(%1$s)\n"
			    "server%2$zu = expect(server_ch, event=connect_request)\n",
			    client, i);
		if (rng_percent(rng, 25))
			text_printf(out,
				    "rdma_reject(server%zu)\nexpect(client_ch, event=rejected)\n",
				    i);
		else
			text_printf(out,
				    "rdma_create_qp(server%1$zu, pd=pd, send_cq=cq, recv_cq=cq)\n"
				    "rdma_accept(server%1$zu)\n" BOTH_ESTABLISHED,
				    i);
	}
}

RECIPE(second_bind, 5)
{
	struct route route = cm_pick_route(rng);

	cm_write_listener(out, &route, "tcp");
	text_printf(out,
		    CLIENT_CHANNEL "client = rdma_create_id(client_ch)\n"
				   "rdma_bind_addr(client, addr=%s, port=%zu)\n",
		    rng_percent(rng, 50) ? route.listen : "foreign", route.port);
	text_printf(out,
		    "rdma_resolve_addr(client, src=%s, dst=%s, port=%zu)\n"
		    "expect(client_ch, event=addr_resolved)\n"
		    "rdma_resolve_route(client)\n"
		    "expect(client_ch, event=route_resolved)\n"
		    "rdma_create_qp(client)\nrdma_connect(client)\n" REQUEST_ARRIVES,
		    route.src, route.dst, route.port);
	write_acceptance(rng, out);
}

RECIPE(shared_port, 2)
{
	text_puts(out, "ch = rdma_create_event_channel()\n");
	for (int i = 0; i < 2; i++)
		text_printf(out,
			    "id%1$d = rdma_create_id(ch)\n"
			    "rdma_set_option(id%1$d, optname=%2$s)\n"
			    "rdma_bind_addr(id%1$d, addr=%3$s, port=7471)\n",
			    i, ONE_OF(rng, "reuseaddr", "reuseaddr", "afonly"),
			    ONE_OF(rng, "any", "any_v6", "dev0", "loopback"));
	SOME_OF(rng, out, "rdma_listen(id0)\n", "rdma_listen(id1)\n");
}
