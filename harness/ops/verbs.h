/* The kinds and constants of libibverbs. */
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>

#include "guest/runtime/library.h"
#include "ops/define.h"
#include "ops/verbs_compat.h"

FAMILY(verbs, LIBIBVERBS);
FAMILY(data, LIBIBVERBS);
FAMILY(atomic, LIBIBVERBS);
FAMILY(events, LIBIBVERBS);
FAMILY(paging, LIBIBVERBS);
FAMILY(buffers, LIBIBVERBS);
/* librdmacm has ops in a family of this name too. */
SHARED const struct family verbs_multicast_family = { "multicast", LIBIBVERBS };

KIND(context, struct ibv_context *, "ctx", .flags = KIND_CONTAINER | KIND_CONTEXT);
KIND(pd, struct ibv_pd *, "pd", IN_CONTEXT(struct ibv_pd, context));
KIND(comp_channel, struct ibv_comp_channel *, "comp", IN_CONTEXT(struct ibv_comp_channel, context));
KIND(cq, struct ibv_cq *, "cq", IN_CONTEXT(struct ibv_cq, context));
KIND(srq, struct ibv_srq *, "srq", IN_CONTEXT(struct ibv_srq, context));
KIND(qp, struct ibv_qp *, "qp", IN_CONTEXT(struct ibv_qp, context));
KIND(mr, struct ibv_mr *, "mr", IN_CONTEXT(struct ibv_mr, context));
KIND(mw, struct ibv_mw *, "mw", IN_CONTEXT(struct ibv_mw, context));
KIND(ah, struct ibv_ah *, "ah", IN_CONTEXT(struct ibv_ah, context));

enum cq_state {
	CQ_EXTENDED = BIT(0),
	CQ_ARMED = BIT(1),
};

enum qp_state {
	QP_EXTENDED = BIT(0),
	/* It was made for ibv_wr_flush(), so the library is one that has it. */
	QP_FLUSHES = BIT(1),
	QP_RECEIVING = BIT(2),
	QP_SENDING = BIT(3),
};

enum mr_state {
	/* Some of its pages may be inaccessible. */
	MR_UNMAPPED = BIT(0),
};

/* For SKIP_IF: whether this process may touch these bytes of the region. */
#define MR_CAN_TOUCH(mr, offset, length) \
	(!(OBJECT(mr)->state & MR_UNMAPPED) && mr_contains(mr, offset, length))

CONSTANTS(qp_types, IBV_QPT_, RC, UC, UD);
CONSTANTS(access_flags, IBV_ACCESS_, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC, MW_BIND,
	  ZERO_BASED, ON_DEMAND, HUGETLB, FLUSH_GLOBAL, FLUSH_PERSISTENT, RELAXED_ORDERING);
CONSTANTS(advices, IBV_ADVISE_MR_ADVICE_, PREFETCH, PREFETCH_WRITE, PREFETCH_NO_FAULT);
CONSTANTS(send_ops, IBV_QP_EX_WITH_, RDMA_WRITE, RDMA_WRITE_WITH_IMM, SEND, SEND_WITH_IMM,
	  RDMA_READ, ATOMIC_CMP_AND_SWP, ATOMIC_FETCH_AND_ADD, LOCAL_INV, BIND_MW, SEND_WITH_INV,
	  TSO, FLUSH, ATOMIC_WRITE);

/* All that the oldest supported rdma-core can post on a reliable connection. */
#define RC_SEND_OPS                                                                             \
	(IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_SEND | \
	 IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ |                              \
	 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD |              \
	 IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_SEND_WITH_INV |     \
	 IBV_QP_EX_WITH_ATOMIC_WRITE)
#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)

/* The sizes of a queue pair's two queues. */
#define QP_SIZES                                                                               \
	INT(max_send_wr, 8, 1, 256), INT(max_recv_wr, 8, 1, 256), INT(max_send_sge, 2, 1, 32), \
		INT(max_recv_sge, 2, 1, 32), INT(max_inline_data, 0, 0, 512)
#define QP_CAP                                                              \
	{                                                                   \
		.max_send_wr = max_send_wr, .max_recv_wr = max_recv_wr,     \
		.max_send_sge = max_send_sge, .max_recv_sge = max_recv_sge, \
		.max_inline_data = max_inline_data                          \
	}

/* The Q_Key that librdmacm gives its own datagram QPs, so that ours can talk to them. */
#define USUAL_QKEY 0x01234567
/* The user context of the CQs, SRQs and QPs that verbs ops make. */
#define OWN_MARK ((void *)0x72786566)
