/* The life of one id, commanded without librdmacm, so that any two of its steps can race. */
#include "host/generate/recipes/cm.h"
#include "ops/ucma.h"

#define OP_FAMILY ucma_family

static void write_last_steps(struct rng *rng, struct text *out)
{
	for (size_t count = 1 + rng_below(rng, 2); count; count--)
		text_puts(out, ONE_OF(rng, "ucma_destroy_id(raw)\n", "ucma_destroy_id(raw)\n",
				      "ucma_migrate(raw)\n", "ucma_get_event(raw)\n",
				      "ucma_query_route(raw)\n", "ucma_disconnect(raw)\n"));
}

RECIPE(raw_client, 5)
{
	static const char *const steps[] = { "ucma_get_event(raw)\nucma_resolve_route(raw)\n",
					     "ucma_get_event(raw)\nucma_connect(raw)\n" };
	struct route route = cm_pick_route(rng);
	size_t count = rng_below(rng, ARRAY_SIZE(steps) + 1);

	if (count == ARRAY_SIZE(steps))
		cm_write_listener(out, &route, "tcp");
	text_printf(out, "raw = ucma_open()\nucma_resolve_addr(raw, dst=%s, port=%zu)\n", route.dst,
		    route.port);
	for (size_t i = 0; i < count; i++)
		text_puts(out, steps[i]);
	write_last_steps(rng, out);
}

RECIPE(raw_listener, 4)
{
	struct route route = cm_pick_route(rng);

	text_printf(out, "raw = ucma_open()\nucma_bind(raw, addr=%s, port=%zu)\nucma_listen(raw)\n",
		    route.listen, route.port);
	if (rng_percent(rng, 70)) {
		text_puts(out, "client_ch = rdma_create_event_channel()\n");
		cm_write_client(out, &route, "tcp", "client");
		text_puts(out, "rdma_connect(client)\n");
	}
	write_last_steps(rng, out);
}

RECIPE(raw_member, 4)
{
	text_puts(out, "raw = ucma_open(ps=udp)\nucma_bind(raw)\nucma_join(raw)\n");
	for (size_t count = rng_below(rng, 3); count; count--)
		text_puts(out, ONE_OF(rng, "ucma_leave(raw)\n", "ucma_leave(raw)\n",
				      "ucma_join(raw)\n", "ucma_get_event(raw)\n"));
	write_last_steps(rng, out);
}
