#include "watch/preload/inline_verbs.h"

#include <inttypes.h>

#include "watch/preload/describe.h"
#include "watch/preload/sender.h"

/*
 * The provider's own functions. A guest has one provider, so they are the same for every context.
 */
static struct verbs_context real;

#define OPS real.context.ops
#define INLINE(type, name, class, fails, parameters, real_call, ...)                      \
	static type wrap_##name parameters FORWARD("ibv_" #name, class, fails, real_call, \
						   __VA_ARGS__)
#define NOTE(name, ...) RECORD_AS(AS_BEGUN, "ibv_" #name, __VA_ARGS__)

static struct words buffer_words(const struct ibv_sge *list, int count)
{
	struct words words = { "length=0" };

	if (count > 0)
		snprintf(words.text, sizeof(words.text), "mr=#key%u offset=+%" PRIu64 " length=%u",
			 list->lkey, list->addr, list->length);
	return words;
}

static void describe_sends(const struct wrapped_call *call, const struct ibv_qp *qp,
			   const struct ibv_send_wr *wr)
{
	for (; wr && is_data_recorded(call); wr = wr->next) {
		bool is_atomic = wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
				 wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
		bool is_remote = is_atomic || wr->opcode <= IBV_WR_RDMA_WRITE_WITH_IMM ||
				 wr->opcode == IBV_WR_RDMA_READ;
		struct words peer = { "" };

		if (qp->qp_type == IBV_QPT_UD)
			snprintf(peer.text, sizeof(peer.text), "ah=%p remote_qp=#qp%u",
				 wr->wr.ud.ah, wr->wr.ud.remote_qpn);
		else if (is_remote)
			snprintf(peer.text, sizeof(peer.text),
				 "remote=#key%u remote_offset=+%" PRIu64,
				 is_atomic ? wr->wr.atomic.rkey : wr->wr.rdma.rkey,
				 wr->wr.rdma.remote_addr);
		describe_call(AS_BEGUN, "ibv_post_send", "qp=%p %s opcode=%d send_flags=%u %s", qp,
			      buffer_words(wr->sg_list, wr->num_sge).text, wr->opcode,
			      wr->send_flags, peer.text);
	}
}

static void describe_receives(const struct wrapped_call *call, const char *op, const void *queue,
			      const struct ibv_recv_wr *wr)
{
	for (; wr && is_data_recorded(call); wr = wr->next)
		describe_call(AS_BEGUN, op, "qp=%p srq=%p %s", queue, queue,
			      buffer_words(wr->sg_list, wr->num_sge).text);
}

static void describe_completions(const struct wrapped_call *call, const struct ibv_cq *cq,
				 const struct ibv_wc *wc, int count)
{
	for (int i = 0; i < count && is_data_recorded(call); i++)
		describe_call(AS_ENDED, "ibv_poll_cq", "cq=%p status=%d", cq, wc[i].status);
}

/* clang-format off */
INLINE(struct ibv_mw *, alloc_mw, MAKES, null, (struct ibv_pd *pd, enum ibv_mw_type type),
       OPS.alloc_mw(pd, type),
       call_made(&call, THING_MW, result, pd->context, result->handle);
       NOTE(alloc_mw, "made=%p pd=%p type=%d", result, pd, type))
INLINE(int, bind_mw, PLAIN, number, (struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind),
       OPS.bind_mw(qp, mw, bind), LEAVE_OUT("ibv_bind_mw"))
INLINE(struct ibv_cq_ex *, create_cq_ex, MAKES, null,
       (struct ibv_context *context, struct ibv_cq_init_attr_ex *attr),
       real.create_cq_ex(context, attr), MADE(THING_CQ, result);
       NOTE(create_cq_ex, "made=%p ctx=%p cqe=%u channel=%p wc_flags=%" PRIu64, result, context,
	    attr->cqe, attr->channel, attr->wc_flags))
INLINE(struct ibv_qp *, create_qp_ex, MAKES, null,
       (struct ibv_context *context, struct ibv_qp_init_attr_ex *attr),
       real.create_qp_ex(context, attr), MADE(THING_QP, result);
       NOTE(create_qp_ex, "made=%p #qp%u=0 pd=%p %s send_ops_flags=%" PRIu64, result, result->qp_num,
	    attr->pd, describe_qp_attributes((struct ibv_qp_init_attr *)attr).text,
	    attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS ? attr->send_ops_flags : 0))
INLINE(struct ibv_srq *, create_srq_ex, MAKES, null,
       (struct ibv_context *context, struct ibv_srq_init_attr_ex *attr),
       real.create_srq_ex(context, attr),
       call_made(&call, THING_SRQ, result, context, result->handle);
       NOTE(create_srq_ex, "made=%p pd=%p max_wr=%u max_sge=%u", result, attr->pd,
	    attr->attr.max_wr, attr->attr.max_sge))
INLINE(int, query_port, PLAIN, number,
       (struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr, size_t size),
       real.query_port(context, port, attr, size),
       NOTE(query_port, "ctx=%p port_num=%u", context, port))
INLINE(int, query_device_ex, PLAIN, number,
       (struct ibv_context *context, const struct ibv_query_device_ex_input *input,
	struct ibv_device_attr_ex *attr, size_t size),
       real.query_device_ex(context, input, attr, size), NOTE(query_device_ex, "ctx=%p", context))
INLINE(int, poll_cq, HOT, minus_one, (struct ibv_cq *cq, int most, struct ibv_wc *wc),
       OPS.poll_cq(cq, most, wc), describe_completions(&call, cq, wc, result))
INLINE(int, req_notify_cq, HOT, number, (struct ibv_cq *cq, int solicited_only),
       OPS.req_notify_cq(cq, solicited_only),
       if (is_data_recorded(&call))
	       NOTE(req_notify_cq, "cq=%p solicited_only=%d", cq, solicited_only))

/* A failed post must set *bad to the first request that was not posted. */
#undef FAULT_number
#define FAULT_number (*bad = wr, ENOMEM)
INLINE(int, post_send, HOT, number,
       (struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad),
       OPS.post_send(qp, wr, bad), describe_sends(&call, qp, wr))
INLINE(int, post_recv, HOT, number,
       (struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad),
       OPS.post_recv(qp, wr, bad), describe_receives(&call, "ibv_post_recv", qp, wr))
INLINE(int, post_srq_recv, HOT, number,
       (struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad),
       OPS.post_srq_recv(srq, wr, bad), describe_receives(&call, "ibv_post_srq_recv", srq, wr))
/* clang-format on */

static int wrap_dealloc_mw(struct ibv_mw *mw)
{
	BEGIN_CALL("ibv_dealloc_mw", RELEASES);
	int result = OPS.dealloc_mw(mw);

	call_released(&call, THING_MW, mw, result == 0);
	if (result == 0)
		NOTE(dealloc_mw, "mw=%p", mw);
	return result;
}

#define REPLACE(table, saved, name)                                \
	do {                                                       \
		if ((table).name && (table).name != wrap_##name) { \
			(saved).name = (table).name;               \
			(table).name = wrap_##name;                \
		}                                                  \
	} while (0)

static void wrap_data_path(struct ibv_context *context)
{
	REPLACE(context->ops, OPS, bind_mw);
	REPLACE(context->ops, OPS, poll_cq);
	REPLACE(context->ops, OPS, req_notify_cq);
	REPLACE(context->ops, OPS, post_send);
	REPLACE(context->ops, OPS, post_recv);
	REPLACE(context->ops, OPS, post_srq_recv);
}

void inline_verbs_wrap(struct ibv_context *context)
{
	struct verbs_context *extended = verbs_get_ctx(context);
	const struct watch_plan *plan = job_plan();

	REPLACE(context->ops, OPS, alloc_mw);
	REPLACE(context->ops, OPS, dealloc_mw);
	/*
	 * The data path creates no objects, so a plain run leaves it unwrapped and at full speed.
	 */
	if (plan->list_points || plan->fault_site || plan->record)
		wrap_data_path(context);
	if (!extended)
		return;
	REPLACE(*extended, real, create_cq_ex);
	REPLACE(*extended, real, create_qp_ex);
	REPLACE(*extended, real, create_srq_ex);
	REPLACE(*extended, real, query_device_ex);
	if (verbs_get_ctx_op(context, query_port))
		REPLACE(*extended, real, query_port);
}
