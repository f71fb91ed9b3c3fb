/* Orders of rsocket calls to start from. */
#include "host/generate/recipes/cm.h"
#include "ops/rs.h"

#define OP_FAMILY rsocket_family

static void write_socket(struct rng *rng, struct text *out, const char *name, const char *address)
{
	text_printf(out, "%s = rsocket(domain=%s)\n", name,
		    ends_with(address, "_v6") ? "inet6" : "inet");
	if (rng_percent(rng, 50))
		text_printf(out, "rsetsockopt(%s, optname=%s, value=16)\n", name,
			    ONE_OF(rng, "rdma_iomapsize", "rdma_iomapsize", "rdma_sqsize",
				   "rdma_rqsize", "rdma_inline", "so_keepalive", "so_reuseaddr"));
}

static void write_listener(struct rng *rng, struct text *out, const char *name,
			   const struct route *route)
{
	write_socket(rng, out, name, route->listen);
	text_printf(out, "rbind(%1$s, addr=%2$s, port=%3$zu)\nrlisten(%1$s)\n", name, route->listen,
		    route->port);
}

static void write_connection(struct rng *rng, struct text *out, const char *listener,
			     const struct route *route)
{
	bool waits = rng_percent(rng, 70);

	write_socket(rng, out, "client", route->dst);
	if (!streq(route->src, "none"))
		text_printf(out, "rbind(client, addr=%s)\n", route->src);
	text_printf(out, "%srconnect(client, addr=%s, port=%zu)\nserver = raccept(%s)\n%s",
		    waits ? "" : "rfcntl(client, flags=nonblock)\n", route->dst, route->port,
		    listener, waits ? "" : "rpoll(client, events=out)\n");
}

static void write_transfer(struct rng *rng, struct text *out)
{
	bool forwards = rng_percent(rng, 50);
	const char *from = forwards ? "client" : "server", *to = forwards ? "server" : "client";
	size_t length = 1 + rng_below(rng, (size_t)1 << rng_below(rng, 17));

	if (rng_percent(rng, 40))
		text_printf(out, "%s(%s)\n", ONE_OF(rng, "rpoll", "rpoll", "rselect"), to);
	text_printf(out, "%s(%s, length=%zu)\n",
		    ONE_OF(rng, "rsend", "rwrite", "rwritev", "rsendmsg", "rsendto"), from, length);
	text_printf(out, "%s(%s, length=%zu)\n",
		    ONE_OF(rng, "rrecv", "rread", "rreadv", "rrecvmsg", "rrecvfrom"), to, length);
}

RECIPE(rsocket_stream, 3)
{
	struct route route = cm_pick_route(rng);

	write_listener(rng, out, "listener", &route);
	write_connection(rng, out, "listener", &route);
	if (rng_percent(rng, 20))
		text_puts(out, "riomap(server)\nrsend(server)\nrrecv(client)\nriowrite(client)\n"
			       "riounmap(server)\n");
	for (size_t i = rng_below(rng, 4); i; i--)
		write_transfer(rng, out);
	SOME_OF(rng, out, "rshutdown(client, how=wr)\n", "rclose(server)\n", "rclose(listener)\n");
}

/* A server with a socket for each of its services. */
RECIPE(rsocket_services, 1)
{
	struct route route = cm_pick_route(rng);
	char name[16] = "";

	for (size_t i = 2 + rng_below(rng, 5); i; i--) {
		route.port++;
		SET_TEXT(name, "listener%zu", i);
		write_listener(rng, out, name, &route);
	}
	write_connection(rng, out, name, &route);
}

RECIPE(rsocket_datagram, 1)
{
	text_puts(out, "server = rsocket(type=dgram)\nrbind(server, addr=dev0, port=7471)\n"
		       "client = rsocket(type=dgram)\n");
	SOME_OF(rng, out, "rsendto(client, addr=dev0, port=7471)\n",
		"rconnect(client, addr=dev0, port=7471)\nrsend(client)\n", "rrecvfrom(server)\n",
		"rpoll(server)\n");
}

#undef OP_FAMILY
#define OP_FAMILY repoll_family

RECIPE(repoll_stream, 2)
{
	struct route route = cm_pick_route(rng);

	write_listener(rng, out, "listener", &route);
	write_connection(rng, out, "listener", &route);
	text_puts(out, "ep = repoll_create()\nrepoll_ctl_add(ep, server)\n");
	SOME_OF(rng, out, "repoll_ctl_add(ep, listener)\n", "repoll_wait(ep, timeout=0)\n",
		"rsend(client)\nrepoll_wait(ep, timeout=0)\nrrecv(server)\n",
		"repoll_ctl_mod(ep, server, events=in|out)\n", "repoll_ctl_del(ep, server)\n");
}
