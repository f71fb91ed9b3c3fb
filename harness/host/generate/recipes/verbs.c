/* Orders of verbs calls to start from. */
#include "host/generate/recipe.h"
#include "ops/verbs.h"

static const char start[] = "ctx = ibv_open_device(dev=0)\n"
			    "pd = ibv_alloc_pd(ctx)\n"
			    "mr = ibv_reg_mr(pd)\n";

/* A connected QP then talks to itself. */
static void write_ready(struct text *out, const char *qp)
{
	text_printf(out,
		    "ibv_modify_qp(%1$s, qp_state=init)\n"
		    "ibv_modify_qp(%1$s, qp_state=rtr)\n"
		    "ibv_modify_qp(%1$s, qp_state=rts)\n",
		    qp);
}

static void write_datagram_qp(struct rng *rng, struct text *out, const char *qp, bool extended)
{
	text_printf(out, "%s = ibv_create_qp%s(pd, cq, cq, type=ud%s)\n", qp, extended ? "_ex" : "",
		    extended ? ", send_ops_flags=send|send_with_imm" : "");
	write_ready(out, qp);
	if (rng_percent(rng, 90))
		text_printf(out, "ibv_post_recv(%s, mr)\n", qp);
}

#define OP_FAMILY verbs_family

RECIPE(verbs_objects, 15)
{
	static const char *const extras[] = {
		"mr = ibv_reg_mr(pd, access=local_write|remote_read|mw_bind)\n",
		"mw = ibv_alloc_mw(pd)\n",
		"ah = ibv_create_ah(pd)\n",
	};
	bool with_channel = rng_percent(rng, 40), with_srq = rng_percent(rng, 40);

	text_printf(out, "ctx = ibv_open_device(dev=%s)\npd = ibv_alloc_pd(ctx)\n",
		    ONE_OF(rng, "0", "1"));
	text_puts(out, with_channel ? "comp = ibv_create_comp_channel(ctx)\n" : "");
	text_printf(out, "cq = ibv_create_cq(ctx%s)\n", with_channel ? ", channel=comp" : "");
	text_puts(out, with_srq ? "srq = ibv_create_srq(pd)\n" : "");
	text_printf(out, "qp = ibv_create_qp(pd, cq, cq, type=%s%s)\n",
		    ONE_OF(rng, "rc", "uc", "ud"), with_srq ? ", srq=srq" : "");
	for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
		text_puts(out, rng_percent(rng, 50) ? extras[i] : "");
}

#undef OP_FAMILY
#define OP_FAMILY data_family

RECIPE(datagrams, 5)
{
	bool extended = rng_percent(rng, 40);

	text_printf(out, "%scq = ibv_create_cq%s(ctx)\n", start, extended ? "_ex" : "");
	write_datagram_qp(rng, out, "qp", extended);
	text_printf(out, "ah = ibv_create_ah(pd, %s)\n",
		    ONE_OF(rng, "dst=dev0", "dst=dev0", "dst=dev0_v6, sgid_index=2", "dst=dev1"));
	text_printf(out, "%s, ah=ah, remote_qp=qp%s)\n",
		    extended ? ONE_OF(rng, "ibv_wr_send(qp, mr", "ibv_wr_send_imm(qp, mr") :
			       ONE_OF(rng, "ibv_post_send(qp, mr, opcode=send",
				      "ibv_post_send(qp, mr, opcode=send_with_imm"),
		    ONE_OF(rng, "", "", "", ", length=4096", ", spoil=wrong_qkey"));
	text_printf(out, "%s(cq, num_entries=2, timeout=0)\n",
		    extended ? "ibv_start_poll" : "ibv_poll_cq");
	text_puts(out, ONE_OF(rng, "", "", "ibv_destroy_ah(ah)\n",
			      "back = ibv_create_ah_from_wc(pd, mr)\n"));
}

#undef OP_FAMILY
#define OP_FAMILY verbs_multicast_family

RECIPE(attached_group, 6)
{
	bool v6 = rng_percent(rng, 50);
	const char *group = v6 ? ONE_OF(rng, "all_nodes", "all_nodes", "unjoined") : "all_hosts";

	text_printf(out, "%scq = ibv_create_cq(ctx)\n", start);
	write_datagram_qp(rng, out, "qp", false);
	text_printf(out, "ibv_attach_mcast(qp, group=%s)\n", group);
	if (rng_percent(rng, 40)) {
		write_datagram_qp(rng, out, "other", false);
		text_printf(out, "ibv_attach_mcast(other, group=%s)\n", group);
	}
	if (rng_percent(rng, 60))
		text_printf(out,
			    "ah = ibv_create_ah(pd, sgid_index=%d, group=%s)\n"
			    "ibv_post_send(qp, mr, opcode=send, ah=ah)\n",
			    v6 ? 2 : 1, group);
	if (rng_percent(rng, 40))
		text_printf(out, "ibv_detach_mcast(qp, group=%s)\n", group);
}

#undef OP_FAMILY
#define OP_FAMILY events_family

RECIPE(completion_event, 3)
{
	text_printf(out,
		    "%scomp = ibv_create_comp_channel(ctx)\n"
		    "cq = ibv_create_cq%s(ctx, channel=comp)\n"
		    "qp = ibv_create_qp(pd, cq, cq)\n",
		    start, ONE_OF(rng, "", "_ex"));
	write_ready(out, "qp");
	text_printf(out,
		    "ibv_req_notify_cq(cq, solicited_only=%s)\n"
		    "ibv_post_recv(qp, mr)\n"
		    "ibv_post_send(qp, mr, opcode=send, send_flags=signaled|solicited)\n",
		    ONE_OF(rng, "0", "1"));
	text_puts(out,
		  ONE_OF(rng, "ibv_resize_cq(cq)\nibv_poll_cq(cq, timeout=0)\n",
			 "event = ibv_get_cq_event(comp, timeout=0)\n",
			 "event = ibv_get_cq_event(comp, timeout=0)\nibv_ack_cq_events(event)\n"));
}

RECIPE(asynchronous_event, 4)
{
	static const struct {
		const char *cause, *event;
	} cases[] = {
		{ "ibv_post_send(qp, mr, opcode=send, count=4)", "cq_err" },
		{ "ibv_modify_srq(srq, srq_limit=4)\nibv_post_send(qp, mr, opcode=send)",
		  "srq_limit_reached" },
		{ "ibv_modify_qp(qp, qp_state=sqd)", "sq_drained" },
		{ "ibv_modify_qp(qp, qp_state=err)", "qp_last_wqe_reached" },
	};
	size_t which = rng_below(rng, ARRAY_SIZE(cases));

	text_printf(out,
		    "%scq = ibv_create_cq(ctx, cqe=3)\n"
		    "srq = ibv_create_srq(pd)\n"
		    "qp = ibv_create_qp(pd, cq, cq, srq=srq)\n"
		    "ibv_post_srq_recv(srq, mr, count=4)\n",
		    start);
	write_ready(out, "qp");
	text_printf(out, "%s\n", cases[which].cause);
	if (rng_percent(rng, 25))
		return;
	text_printf(out, "event = ibv_get_async_event(ctx, event=%s, timeout=0)\n",
		    cases[which].event);
	text_puts(out, ONE_OF(rng, "", "ibv_ack_async_event(event)\n"));
}
