#include "ops/shared/batch.h"

struct ibv_qp_ex *start_batch(struct ibv_qp *qp, int send_flags)
{
	struct ibv_qp_ex *batch = ibv_qp_to_qp_ex(qp);

	ibv_wr_start(batch);
	batch->wr_id = 0;
	batch->wr_flags = send_flags;
	return batch;
}

int end_batch(struct ibv_qp_ex *batch, bool aborted)
{
	if (!aborted)
		return ibv_wr_complete(batch);
	ibv_wr_abort(batch);
	return 0;
}

void set_data(struct ibv_qp_ex *batch, const struct ibv_mr *mr, int offset, int length, int num_sge,
	      int spoil)
{
	struct ibv_data_buf pieces[MOST_SGES];
	struct ibv_sge sges[MOST_SGES];

	split_range(sges, num_sge, mr, offset, length, (int)batch->wr_flags, spoil);
	if (!(batch->wr_flags & IBV_SEND_INLINE)) {
		if (num_sge == 1)
			ibv_wr_set_sge(batch, sges[0].lkey, sges[0].addr, sges[0].length);
		else
			ibv_wr_set_sge_list(batch, num_sge, sges);
		return;
	}
	for (int i = 0; i < num_sge; i++)
		pieces[i] =
			(struct ibv_data_buf){ (void *)(uintptr_t)sges[i].addr, sges[i].length };
	if (num_sge == 1)
		ibv_wr_set_inline_data(batch, pieces[0].addr, pieces[0].length);
	else
		ibv_wr_set_inline_data_list(batch, num_sge, pieces);
}
