/* Completion queues and their channels. */
#include "ops/shared/support.h"
#include "ops/verbs.h"

#define OP_FAMILY verbs_family

CONSTANTS(wc_fields, IBV_WC_EX_WITH_, BYTE_LEN, IMM, QP_NUM, SRC_QP, SLID, SL, DLID_PATH_BITS,
	  COMPLETION_TIMESTAMP);
CONSTANTS(cq_flags, IBV_CREATE_CQ_ATTR_, SINGLE_THREADED, IGNORE_OVERRUN);

OP(ibv_create_comp_channel, MAKES(comp_channel), USES(context, ctx))
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(ctx);

	if (channel)
		make_nonblocking(channel->fd);
	return channel;
}

OP(ibv_destroy_comp_channel, RETURNS(returned_errno), RELEASES(comp_channel, channel),
   ROW(.in_use = IN_USE_REFUSED))
{
	return ibv_destroy_comp_channel(channel);
}

OP(ibv_create_cq, MAKES(cq), USES(context, ctx), INT(cqe, 16, 1, 1024),
   OPTIONAL(comp_channel, channel), INT(comp_vector, 0, 0, 1))
{
	return ibv_create_cq(ctx, cqe, OWN_MARK, channel, comp_vector);
}

OP(ibv_create_cq_ex, MAKES(cq), USES(context, ctx), INT(cqe, 16, 1, 1024),
   OPTIONAL(comp_channel, channel), INT(comp_vector, 0, 0, 1),
   FLAGS(wc_flags, wc_fields, IBV_WC_STANDARD_FLAGS), FLAGS(flags, cq_flags, 0),
   ROW(.made_state = CQ_EXTENDED, .weight = 3))
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = cqe,
		.cq_context = OWN_MARK,
		.channel = channel,
		.comp_vector = comp_vector,
		.wc_flags = wc_flags,
		.comp_mask = flags ? IBV_CQ_INIT_ATTR_MASK_FLAGS : 0,
		.flags = flags,
	};

	return ibv_cq_ex_to_cq(ibv_create_cq_ex(ctx, &attr));
}

OP(ibv_resize_cq, RETURNS(returned_errno), USES(cq, cq), INT(cqe, 64, 1, 1024), ROW(.weight = 3))
{
	return ibv_resize_cq(cq, cqe);
}

OP(ibv_destroy_cq, RETURNS(returned_errno), RELEASES(cq, cq), ROW(.in_use = IN_USE_REFUSED))
{
	return ibv_destroy_cq(cq);
}
