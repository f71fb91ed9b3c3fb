/* Sends, reads, writes, windows and flushes through ibv_qp_ex. */
#include "ops/shared/batch.h"

#define OP_FAMILY data_family

CONSTANTS(placements, IBV_FLUSH_, GLOBAL, PERSISTENT);
CONSTANTS(selectivities, IBV_FLUSH_, RANGE, MR);

static void set_address(struct ibv_qp_ex *batch, struct ibv_ah *ah, const struct ibv_qp *remote_qp,
			int spoil)
{
	if (batch->qp_base.qp_type == IBV_QPT_UD)
		ibv_wr_set_ud_addr(batch, ah, remote_qpn(remote_qp), remote_qkey(spoil));
}

OP(ibv_wr_send, RETURNS(returned_errno), BUILDS(wr_send), SEND_RANGE(64), DATAGRAM_ADDRESS, BATCH,
   ROW(.weight = 2))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_send(batch);
		set_address(batch, ah, remote_qp, spoil);
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_send_imm, RETURNS(returned_errno), BUILDS(wr_send_imm), SEND_RANGE(64), DATAGRAM_ADDRESS,
   BATCH, ROW(.weight = 1))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_send_imm(batch, htonl(IMMEDIATE));
		set_address(batch, ah, remote_qp, spoil);
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_send_inv, RETURNS(returned_errno), BUILDS(wr_send_inv), SEND_RANGE(64), REMOTE_KEY, BATCH,
   ROW(.weight = 1))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_send_inv(batch, remote_key(remote ?: mr, mw, spoil));
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_rdma_write, RETURNS(returned_errno), BUILDS(wr_rdma_write), SEND_RANGE(64), REMOTE_PLACE,
   BATCH, ROW(.weight = 2))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_rdma_write(batch, remote_key(remote ?: mr, mw, spoil),
				  mr_iova(remote ?: mr) + remote_offset);
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_rdma_write_imm, RETURNS(returned_errno), BUILDS(wr_rdma_write_imm), SEND_RANGE(64),
   REMOTE_PLACE, BATCH, ROW(.weight = 1))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_rdma_write_imm(batch, remote_key(remote ?: mr, mw, spoil),
				      mr_iova(remote ?: mr) + remote_offset, htonl(IMMEDIATE));
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_rdma_read, RETURNS(returned_errno), BUILDS(wr_rdma_read), SEND_RANGE(64), REMOTE_PLACE,
   BATCH, ROW(.weight = 3))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_rdma_read(batch, remote_key(remote ?: mr, mw, spoil),
				 mr_iova(remote ?: mr) + remote_offset);
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_bind_mw, RETURNS(returned_errno), BUILDS(wr_bind_mw), USES(mw, mw), USES(mr, mr),
   INT(offset, 0, 0, 8192), INT(length, 4096, 0, 1 << 14),
   FLAGS(access, access_flags, REMOTE_ACCESS),
   FLAGS(send_flags, send_flag_names, IBV_SEND_SIGNALED), RANGE(abort, 0, 0, 1),
   THEN(note_window_bound(step, qp_at, mw_at)), ROW(.weight = 1))
{
	struct ibv_mw_bind_info window = window_onto(mr, offset, length, access);
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	ibv_wr_bind_mw(batch, mw, ibv_inc_rkey(mw->rkey), &window);

	int error = end_batch(batch, abort);

	if (!error && !abort)
		mw->rkey = ibv_inc_rkey(mw->rkey);
	return error;
}

OP(ibv_wr_local_inv, RETURNS(returned_errno), BUILDS(wr_local_inv), OPTIONAL(mw, mw),
   OPTIONAL(mr, mr), FLAGS(send_flags, send_flag_names, IBV_SEND_SIGNALED), BATCH,
   SKIP_IF(!mw && !mr), ROW(.weight = 1))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--)
		ibv_wr_local_inv(batch, remote_key(mr, mw, spoil));
	return end_batch(batch, abort);
}

/* The headers of rdma-core 44 end struct ibv_qp_ex just before this builder. */
static void build_flush(struct ibv_qp_ex *batch, uint32_t rkey, uint64_t address, size_t length,
			uint8_t type, uint8_t level)
{
	void (*wr_flush)(struct ibv_qp_ex *, uint32_t, uint64_t, size_t, uint8_t, uint8_t);
	size_t at = offsetof(struct ibv_qp_ex, wr_atomic_write) + sizeof(batch->wr_atomic_write);

	memcpy(&wr_flush, (char *)batch + at, sizeof(wr_flush));
	wr_flush(batch, rkey, address, length, type, level);
}

OP(ibv_wr_flush, RETURNS(returned_errno), USES(qp, qp, .needs = QP_EXTENDED),
   USES(mr, remote, .passing = true), INT(remote_offset, 0, 0, 8192), INT(length, 64, 0, 1 << 14),
   FLAGS(type, placements, IBV_FLUSH_GLOBAL), CHOICE(level, selectivities, IBV_FLUSH_RANGE),
   FLAGS(send_flags, send_flag_names, IBV_SEND_SIGNALED), BATCH,
   SKIP_IF(!(OBJECT(qp)->state & QP_FLUSHES)), ROW(.weight = 1))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--)
		build_flush(batch, remote_key(remote, NULL, spoil), mr_iova(remote) + remote_offset,
			    length, type, level);
	return end_batch(batch, abort);
}
