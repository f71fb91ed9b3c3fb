/* The shorthands of rdma_verbs.h for moving data over an id. Each calls its vector form. */
#include "ops/cm.h"
#include "ops/shared/support.h"
#include "ops/shared/buffer.h"

#define OP_FAMILY endpoint_family

CONSTANTS(post_flags, IBV_SEND_, FENCE, SIGNALED, SOLICITED, INLINE);

/* A PD of the caller's is known to live only while the id's QP uses it. */
#define REGISTER_ROW                                                               \
	USES(id, id, .needs = ID_BOUND), RANGE(length, 4096, 0, 1 << 20),          \
		SKIP_IF(!id->pd || (ID_IS(id, ID_CALLERS_PD) && !id->qp)),         \
		THEN(if (!step->error) object_hold(                                \
			step->objects, step->index,                                \
			objects_find(step->objects, &pd_kind, (intptr_t)id->pd))), \
		ROW(.released_by = "rdma_dereg_mr", .weight = 2)

OP(rdma_reg_msgs, MAKES(mr), REGISTER_ROW)
{
	char *buffer = buffer_new(length);

	return buffer ? buffer_registered(rdma_reg_msgs(id, buffer, length), buffer, length) : NULL;
}

OP(rdma_reg_read, MAKES(mr), REGISTER_ROW)
{
	char *buffer = buffer_new(length);

	return buffer ? buffer_registered(rdma_reg_read(id, buffer, length), buffer, length) : NULL;
}

OP(rdma_reg_write, MAKES(mr), REGISTER_ROW)
{
	char *buffer = buffer_new(length);

	return buffer ? buffer_registered(rdma_reg_write(id, buffer, length), buffer, length) :
			NULL;
}

OP(rdma_dereg_mr, RETURNS(minus_one), RELEASES(mr, mr), ROW(.in_use = IN_USE_REFUSED, .weight = 1))
{
	char *buffer = mr->addr;
	size_t length = mr->length;

	if (rdma_dereg_mr(mr))
		return -1;
	buffer_free(buffer, length);
	return 0;
}

#define POSTER USES(id, id, .needs = ID_HAS_QP), USES(mr, mr)
#define POST_ROW                                                                      \
	RANGE(length, 64, 0, 8192), SKIP_IF(!id->qp || !MR_CAN_TOUCH(mr, 0, length)), \
		ROW(.weight = 3)
#define POST_FLAGS FLAGS(flags, post_flags, IBV_SEND_SIGNALED)
/* On a datagram QP the library would read an address handle that was never set. */
#define CONNECTED_ONLY SKIP_IF(id->qp_type == IBV_QPT_UD)

OP(rdma_post_recv, RETURNS(minus_one), POSTER, POST_ROW, SKIP_IF(id->qp->srq && !id->srq))
{
	return rdma_post_recv(id, NULL, mr->addr, length, mr);
}

OP(rdma_post_send, RETURNS(minus_one), POSTER, POST_ROW, POST_FLAGS, CONNECTED_ONLY)
{
	return rdma_post_send(id, NULL, mr->addr, length, mr, flags);
}

OP(rdma_post_read, RETURNS(minus_one), POSTER, USES(mr, remote, .passing = true), POST_ROW,
   POST_FLAGS, CONNECTED_ONLY)
{
	return rdma_post_read(id, NULL, mr->addr, length, mr, flags, mr_iova(remote), remote->rkey);
}

OP(rdma_post_write, RETURNS(minus_one), POSTER, USES(mr, remote, .passing = true), POST_ROW,
   POST_FLAGS, CONNECTED_ONLY)
{
	return rdma_post_write(id, NULL, mr->addr, length, mr, flags, mr_iova(remote),
			       remote->rkey);
}

OP(rdma_post_ud_send, RETURNS(minus_one), POSTER, USES(ah, ah), USES(qp, remote, .passing = true),
   POST_ROW, POST_FLAGS, SKIP_IF(id->qp_type != IBV_QPT_UD))
{
	return rdma_post_ud_send(id, NULL, mr->addr, length, mr, flags, ah, remote->qp_num);
}

/* A completion with an error reads as EIO. */
static int completion_result(int count, const struct ibv_wc *wc, int *status)
{
	if (count < 0)
		return -1;
	*status = wc->status;
	return wc->status == IBV_WC_SUCCESS ? 0 : fail_with(EIO);
}

#define COMPLETION_ROW \
	USES(id, id, .needs = ID_HAS_QP), BLOCKS_IF(true), TELLS(status, NULL), ROW(.weight = 2)

OP(rdma_get_send_comp, RETURNS(minus_one), COMPLETION_ROW, SKIP_IF(!id->send_cq))
{
	struct ibv_wc wc;

	return completion_result(rdma_get_send_comp(id, &wc), &wc, status);
}

OP(rdma_get_recv_comp, RETURNS(minus_one), COMPLETION_ROW, SKIP_IF(!id->recv_cq))
{
	struct ibv_wc wc;

	return completion_result(rdma_get_recv_comp(id, &wc), &wc, status);
}
