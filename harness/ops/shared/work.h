/* What the ways of posting work have in common: its data, its keys and its arguments. */
#pragma once

#include <arpa/inet.h>

#include "ops/verbs.h"
#include "ops/shared/buffer.h"

#define MOST_SGES 32
#define MOST_REQUESTS 32
/* What every request with immediate data carries, and polling checks. */
#define IMMEDIATE 0x72786566
#define MULTICAST_QPN 0xffffff

/* A wrong key names the right object with the wrong variant; an unknown one names none. */
#define SPOIL_WRONG_LKEY 1
#define SPOIL_WRONG_RKEY 2
#define SPOIL_WRONG_QKEY 4
#define SPOIL_UNKNOWN_LKEY 8
#define SPOIL_UNKNOWN_RKEY 16

CONSTANTS(spoilers, SPOIL_, WRONG_LKEY, WRONG_RKEY, WRONG_QKEY, UNKNOWN_LKEY, UNKNOWN_RKEY);
CONSTANTS(send_flag_names, IBV_SEND_, FENCE, SIGNALED, SOLICITED, INLINE);

/* A range of mr, in num_sge pieces. It may well lie outside the region. */
#define LOCAL_RANGE(usual_length)                                                     \
	USES(mr, mr), INT(offset, 0, 0, 8192), INT(length, usual_length, 0, 1 << 14), \
		RANGE(num_sge, 1, 0, MOST_SGES)
/* The provider copies inline data itself, so that range must be real. */
#define SEND_RANGE(usual_length)                                                          \
	LOCAL_RANGE(usual_length), FLAGS(send_flags, send_flag_names, IBV_SEND_SIGNALED), \
		SKIP_IF((send_flags & IBV_SEND_INLINE) && !MR_CAN_TOUCH(mr, offset, length))
/* The peer's region, or else mr. A window lends its key. */
#define REMOTE_KEY OPTIONAL(mr, remote, .passing = true), OPTIONAL(mw, mw, .passing = true)
#define REMOTE_PLACE REMOTE_KEY, INT(remote_offset, 0, 0, 8192)
/* Without a remote_qp, a datagram goes to the multicast group of its ah. */
#define DATAGRAM_ADDRESS                                            \
	OPTIONAL(ah, ah), OPTIONAL(qp, remote_qp, .passing = true), \
		SKIP_IF(qp->qp_type == IBV_QPT_UD && !ah)
#define SPOIL FLAGS(spoil, spoilers, 0)
#define COUNT RANGE(count, 1, 1, MOST_REQUESTS)

uint32_t remote_key(const struct ibv_mr *mr, const struct ibv_mw *mw, int spoil);
uint32_t remote_qkey(int spoil);
uint32_t remote_qpn(const struct ibv_qp *qp);
/* The last piece takes the remainder, so the pieces need not be equal. */
void split_range(struct ibv_sge *sges, int num_sge, const struct ibv_mr *mr, int offset,
		 uint32_t length, int send_flags, int spoil);
struct ibv_mw_bind_info window_onto(struct ibv_mr *mr, int offset, int length, int access);
/*
 * The kernel refuses to destroy a QP while a type 2 window is bound through it, and
 * rdma_destroy_qp() cannot say so. Such a window therefore goes before the QP of an id.
 */
void note_window_bound(struct step *step, size_t qp_arg, size_t mw_arg);
