/* Orders of calls for multicast groups. */
#include "host/generate/recipes/cm.h"
#include "ops/cm.h"

#define OP_FAMILY multicast_family

static void write_member(struct rng *rng, struct text *out, const char *id, const char *group)
{
	bool has_qp = rng_percent(rng, 55);

	text_printf(out,
		    "%1$s = rdma_create_id(ch, ps=udp)\nrdma_bind_addr(%1$s, addr=dev%2$zu%3$s)\n",
		    id, rng_below(rng, 2), streq(group, "all_nodes") ? "_v6" : "");
	if (has_qp)
		text_printf(out, "rdma_create_qp(%s)\n", id);
	if (rng_percent(rng, 60))
		text_printf(out, "rdma_join_multicast(%s, addr=%s)\n", id, group);
	else
		text_printf(out, "rdma_join_multicast_ex(%s, addr=%s, join_flags=%s)\n", id, group,
			    ONE_OF(rng, "fullmember", "sendonly_fullmember"));
	text_puts(out, rng_percent(rng, 65) ? "expect(ch, event=multicast_join)\n" : "");
	/* A membership ends in one of three ways: with its id, by leaving, or with the scenario. */
	if (rng_percent(rng, 33)) {
		if (has_qp)
			text_printf(out, "rdma_destroy_qp(%s)\n", id);
		text_printf(out, "rdma_destroy_id(%s)\n", id);
	} else if (rng_percent(rng, 50)) {
		text_printf(out, "rdma_leave_multicast(%s, addr=%s)\n", id, group);
	}
}

RECIPE(group_members, 10)
{
	const char *group = ONE_OF(rng, "all_hosts", "all_hosts", "all_hosts", "all_nodes");

	text_puts(out, "ch = rdma_create_event_channel()\n");
	write_member(rng, out, "first", group);
	if (rng_percent(rng, 40))
		write_member(rng, out, "second", group);
}
