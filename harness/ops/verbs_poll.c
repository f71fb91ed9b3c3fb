/*
 * Taking completions. A poll waits for num_entries of them, and is ok if each is as expected:
 * ENOMSG is another status, EBADMSG another length or immediate.
 */
#include "ops/shared/support.h"
#include "ops/shared/wait.h"
#include "ops/shared/work.h"

#define OP_FAMILY data_family

CONSTANTS(statuses, IBV_WC_, SUCCESS, LOC_LEN_ERR, LOC_QP_OP_ERR, LOC_PROT_ERR, WR_FLUSH_ERR,
	  MW_BIND_ERR, BAD_RESP_ERR, LOC_ACCESS_ERR, REM_INV_REQ_ERR, REM_ACCESS_ERR, REM_OP_ERR,
	  RETRY_EXC_ERR, RNR_RETRY_EXC_ERR, REM_ABORT_ERR, FATAL_ERR, RESP_TIMEOUT_ERR,
	  GENERAL_ERR);

/* A byte_len of -1 accepts any. */
#define EXPECTED                                                                           \
	RANGE(num_entries, 1, 1, MOST_REQUESTS), CHOICE(status, statuses, IBV_WC_SUCCESS), \
		INT(byte_len, -1, -1, 64), WAIT(timeout, 2000), TELLS(came, statuses),     \
		ROW(.flags = OP_NO_FAULTS)

/* rxe sets the flag on the sender's completion too, which has no immediate. */
static bool has_immediate(const struct ibv_wc *wc)
{
	return (wc->opcode & IBV_WC_RECV) && (wc->wc_flags & IBV_WC_WITH_IMM);
}

static int judge_completions(const struct ibv_wc *wcs, int count, int status, int byte_len,
			     int *came)
{
	for (const struct ibv_wc *wc = wcs; wc < wcs + count; wc++) {
		*came = wc->status;
		if (*came != status)
			return fail_with(ENOMSG);
		if (*came != IBV_WC_SUCCESS)
			continue;
		if ((byte_len >= 0 && wc->byte_len != (uint32_t)byte_len) ||
		    (has_immediate(wc) && wc->imm_data != htonl(IMMEDIATE)))
			return fail_with(EBADMSG);
	}
	return 0;
}

static int await_completions(struct ibv_cq *cq, int (*take)(struct ibv_cq *, int, struct ibv_wc *),
			     struct ibv_wc *wcs, int wanted, int timeout)
{
	long long until = 0;

	for (int count = 0;;) {
		int taken = take(cq, wanted - count, wcs + count);

		if (taken < 0)
			return -1;
		count += taken;
		if (count == wanted)
			return 0;
		if (!wait_more(&until, timeout))
			return fail_with(ETIME);
	}
}

OP(ibv_poll_cq, RETURNS(negative), USES(cq, cq), EXPECTED, ROW(.weight = 6))
{
	struct ibv_wc wcs[MOST_REQUESTS] = { 0 };

	return await_completions(cq, ibv_poll_cq, wcs, num_entries, timeout) ?:
		       judge_completions(wcs, num_entries, status, byte_len, came);
}

/* A queue has readers only for the fields that it was made with. */
static struct ibv_wc read_completion(struct ibv_cq_ex *cq)
{
	struct ibv_wc wc = {
		.wr_id = cq->wr_id,
		.status = cq->status,
		.opcode = ibv_wc_read_opcode(cq),
		.vendor_err = ibv_wc_read_vendor_err(cq),
		.wc_flags = ibv_wc_read_wc_flags(cq),
		.byte_len = cq->read_byte_len ? ibv_wc_read_byte_len(cq) : 0,
		.qp_num = cq->read_qp_num ? ibv_wc_read_qp_num(cq) : 0,
		.src_qp = cq->read_src_qp ? ibv_wc_read_src_qp(cq) : 0,
		.slid = cq->read_slid ? ibv_wc_read_slid(cq) : 0,
		.sl = cq->read_sl ? ibv_wc_read_sl(cq) : 0,
		.dlid_path_bits = cq->read_dlid_path_bits ? ibv_wc_read_dlid_path_bits(cq) : 0,
	};

	if (!cq->read_imm_data)
		wc.wc_flags &= ~IBV_WC_WITH_IMM;
	else if (wc.wc_flags & IBV_WC_WITH_INV)
		wc.invalidated_rkey = ibv_wc_read_invalidated_rkey(cq);
	else
		wc.imm_data = ibv_wc_read_imm_data(cq);
	return wc;
}

static int poll_extended(struct ibv_cq *plain, int most, struct ibv_wc *wcs)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)plain;
	struct ibv_poll_cq_attr attr = { 0 };
	int error = ibv_start_poll(cq, &attr), count = 0;

	if (error)
		return error == ENOENT ? 0 : fail_with(error);
	do
		wcs[count++] = read_completion(cq);
	while (count < most && ibv_next_poll(cq) == 0);
	ibv_end_poll(cq);
	return count;
}

/* The queue is locked until ibv_end_poll(), so the op goes all the way there. */
OP(ibv_start_poll, RETURNS(negative), USES(cq, cq, .needs = CQ_EXTENDED), EXPECTED,
   SKIP_IF(!(OBJECT(cq)->state & CQ_EXTENDED)), ROW(.weight = 2))
{
	struct ibv_wc wcs[MOST_REQUESTS] = { 0 };

	return await_completions(cq, poll_extended, wcs, num_entries, timeout) ?:
		       judge_completions(wcs, num_entries, status, byte_len, came);
}
