/* The queue pair and the shared receive queue that librdmacm hangs on an id. */
#include "ops/cm.h"

#define OP_FAMILY cm_family

/* Without a PD of its own the call takes id->pd, which must still be the library's. */
#define ON_ID_OR(pd) SKIP_IF(!id->verbs || (!(pd) && (!id->pd || ID_IS(id, ID_CALLERS_PD))))

#define QP_ROW                                                                                    \
	USES(id, id, .needs = ID_BOUND, .lacks = ID_HAS_QP, .sets = ID_HAS_QP), OPTIONAL(pd, pd), \
		OPTIONAL(cq, send_cq), OPTIONAL(cq, recv_cq), OPTIONAL(srq, srq), QP_SIZES,       \
		RANGE(sq_sig_all, 0, 0, 1)

static inline void note_qp(struct step *step, struct object *id, bool has_pd)
{
	if (step->error)
		return;
	id->state |= has_pd ? ID_CALLERS_PD : 0;
	object_hold(step->objects, step->index,
		    objects_attachment(step->objects, step->call, &id_srq_kind));
}

OP(rdma_create_qp, RETURNS(minus_one), QP_ROW, ATTACHES(id_qp), ON_ID_OR(pd),
   THEN(note_qp(step, OBJECT(id), pd)))
{
	struct ibv_qp_init_attr attr = {
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = srq,
		.cap = QP_CAP,
		.qp_type = id->qp_type,
		.sq_sig_all = sq_sig_all,
	};

	return rdma_create_qp(id, pd, &attr);
}

OP(rdma_create_qp_ex, RETURNS(minus_one), QP_ROW, FLAGS(send_ops_flags, send_ops, RC_SEND_OPS),
   ATTACHES(id_qp), ON_ID_OR(pd), THEN(note_qp(step, OBJECT(id), pd)), ROW(.weight = 4))
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = srq,
		.cap = QP_CAP,
		.qp_type = id->qp_type,
		.sq_sig_all = sq_sig_all,
		.comp_mask = (pd ? IBV_QP_INIT_ATTR_PD : 0) |
			     (send_ops_flags ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = pd,
		.send_ops_flags = send_ops_flags,
	};

	return rdma_create_qp_ex(id, &attr);
}

OP(rdma_destroy_qp, RETURNS_NOTHING, USES(id, id, .needs = ID_HAS_QP, .clears = ID_HAS_QP),
   DETACHES(id_qp), SKIP_IF(QP_IS_JOINED(id)), ROW(.flags = OP_ALONE | OP_OVERTAKES_EVENTS))
{
	rdma_destroy_qp(id);
}

#define SRQ_ROW                                                                               \
	USES(id, id, .needs = ID_BOUND, .lacks = ID_HAS_QP | ID_HAS_SRQ, .sets = ID_HAS_SRQ), \
		OPTIONAL(pd, pd), INT(max_wr, 8, 1, 256), INT(max_sge, 2, 1, 32),             \
		INT(srq_limit, 0, 0, 16), ATTACHES(id_srq), ON_ID_OR(pd), SKIP_IF(id->srq),   \
		ROW(.weight = 3)

OP(rdma_create_srq, RETURNS(minus_one), SRQ_ROW)
{
	struct ibv_srq_init_attr attr = {
		.attr = { .max_wr = max_wr, .max_sge = max_sge, .srq_limit = srq_limit },
	};

	return rdma_create_srq(id, pd, &attr);
}

OP(rdma_create_srq_ex, RETURNS(minus_one), SRQ_ROW)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = max_wr, .max_sge = max_sge, .srq_limit = srq_limit },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | (pd ? IBV_SRQ_INIT_ATTR_PD : 0),
		.srq_type = IBV_SRQT_BASIC,
		.pd = pd,
	};

	return rdma_create_srq_ex(id, &attr);
}

OP(rdma_destroy_srq, RETURNS_NOTHING, USES(id, id, .needs = ID_HAS_SRQ, .clears = ID_HAS_SRQ),
   DETACHES(id_srq), SKIP_IF(id->qp && id->qp->srq == id->srq), ROW(.weight = 3))
{
	rdma_destroy_srq(id);
}
