/* Posting lists of work requests. */
#include "ops/shared/work.h"

#define OP_FAMILY data_family

CONSTANTS(opcodes, IBV_WR_, SEND, SEND_WITH_IMM, SEND_WITH_INV, RDMA_WRITE, RDMA_WRITE_WITH_IMM,
	  RDMA_READ, ATOMIC_CMP_AND_SWP, ATOMIC_FETCH_AND_ADD, LOCAL_INV, BIND_MW, TSO);

static void link_receives(struct ibv_recv_wr *list, int count, struct ibv_sge *sges, int num_sge)
{
	for (int i = 0; i < count; i++)
		list[i] = (struct ibv_recv_wr){
			.wr_id = i,
			.next = i + 1 < count ? &list[i + 1] : NULL,
			.sg_list = sges,
			.num_sge = num_sge,
		};
}

OP(ibv_post_recv, RETURNS(returned_errno), USES(qp, qp, .sets = QP_RECEIVING), LOCAL_RANGE(4096),
   SPOIL, COUNT, SKIP_IF(qp->srq), ROW(.flags = OP_NO_FAULTS, .weight = 5))
{
	struct ibv_recv_wr list[MOST_REQUESTS], *bad;
	struct ibv_sge sges[MOST_SGES];

	split_range(sges, num_sge, mr, offset, length, 0, spoil);
	link_receives(list, count, sges, num_sge);
	return ibv_post_recv(qp, list, &bad);
}

OP(ibv_post_srq_recv, RETURNS(returned_errno), USES(srq, srq), LOCAL_RANGE(4096), SPOIL, COUNT,
   ROW(.flags = OP_NO_FAULTS, .weight = 2))
{
	struct ibv_recv_wr list[MOST_REQUESTS], *bad;
	struct ibv_sge sges[MOST_SGES];

	split_range(sges, num_sge, mr, offset, length, 0, spoil);
	link_receives(list, count, sges, num_sge);
	return ibv_post_srq_recv(srq, list, &bad);
}

static int post_copies(struct ibv_qp *qp, const struct ibv_send_wr *wr, int count)
{
	struct ibv_send_wr list[MOST_REQUESTS], *bad;

	for (int i = 0; i < count; i++) {
		list[i] = *wr;
		list[i].wr_id = i;
		list[i].next = i + 1 < count ? &list[i + 1] : NULL;
	}
	return ibv_post_send(qp, list, &bad);
}

/* A posted bind gives the window its next key, which the caller has to remember. */
static int post_bind(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_mw *mw, int count)
{
	wr->num_sge = 0;
	wr->bind_mw.mw = mw;
	wr->bind_mw.rkey = ibv_inc_rkey(mw->rkey);

	int error = post_copies(qp, wr, count);

	if (!error)
		mw->rkey = wr->bind_mw.rkey;
	return error;
}

/* For bind_mw, the range of mr is what the window opens onto. */
OP(ibv_post_send, RETURNS(returned_errno), USES(qp, qp, .sets = QP_SENDING), SEND_RANGE(64),
   CHOICE(opcode, opcodes, IBV_WR_SEND, .always_shown = true), REMOTE_PLACE, DATAGRAM_ADDRESS,
   INT(compare_add, 1, 0, 4), INT(swap, 0, 0, 4), SPOIL, COUNT,
   SKIP_IF(opcode == IBV_WR_BIND_MW && !mw),
   THEN(if (opcode == IBV_WR_BIND_MW) note_window_bound(step, qp_at, mw_at)), ROW(.weight = 12))
{
	struct ibv_sge sges[MOST_SGES];
	struct ibv_send_wr wr = {
		.sg_list = sges, .num_sge = num_sge, .opcode = opcode, .send_flags = send_flags
	};
	uint64_t address = mr_iova(remote ?: mr) + remote_offset;
	uint32_t rkey = remote_key(remote ?: mr, mw, spoil);

	split_range(sges, num_sge, mr, offset, length, send_flags, spoil);
	if (opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		wr.imm_data = htonl(IMMEDIATE);
	if (opcode == IBV_WR_SEND_WITH_INV || opcode == IBV_WR_LOCAL_INV)
		wr.invalidate_rkey = rkey;

	if (qp->qp_type == IBV_QPT_UD) {
		wr.wr.ud.ah = ah;
		wr.wr.ud.remote_qpn = remote_qpn(remote_qp);
		wr.wr.ud.remote_qkey = remote_qkey(spoil);
	} else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.remote_addr = address;
		wr.wr.atomic.rkey = rkey;
		wr.wr.atomic.compare_add = compare_add;
		wr.wr.atomic.swap = swap;
	} else {
		wr.wr.rdma.remote_addr = address;
		wr.wr.rdma.rkey = rkey;
	}
	if (opcode != IBV_WR_BIND_MW)
		return post_copies(qp, &wr, count);
	wr.bind_mw.bind_info = window_onto(mr, offset, length, REMOTE_ACCESS);
	return post_bind(qp, &wr, mw, count);
}

/* A length of 0, with or without a region, unbinds the window. */
OP(ibv_bind_mw, RETURNS(returned_errno), USES(qp, qp), USES(mw, mw), OPTIONAL(mr, mr),
   INT(offset, 0, 0, 8192), INT(length, 4096, 0, 1 << 14),
   FLAGS(access, access_flags, REMOTE_ACCESS),
   FLAGS(send_flags, send_flag_names, IBV_SEND_SIGNALED), ROW(.weight = 2))
{
	struct ibv_mw_bind bind = {
		.send_flags = send_flags,
		.bind_info.mw_access_flags = access,
	};

	if (mr)
		bind.bind_info = window_onto(mr, offset, length, access);
	return ibv_bind_mw(qp, mw, &bind);
}
