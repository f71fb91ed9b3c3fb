/* Atomic operations through ibv_qp_ex. The first two put the word's old value into mr. */
#include "ops/shared/batch.h"

#define OP_FAMILY atomic_family

OP(ibv_wr_atomic_fetch_add, RETURNS(returned_errno), BUILDS(wr_atomic_fetch_add), SEND_RANGE(8),
   REMOTE_PLACE, INT(add, 1, 0, 4), BATCH, ROW(.weight = 4))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_atomic_fetch_add(batch, remote_key(remote ?: mr, mw, spoil),
					mr_iova(remote ?: mr) + remote_offset, add);
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_atomic_cmp_swp, RETURNS(returned_errno), BUILDS(wr_atomic_cmp_swp), SEND_RANGE(8),
   REMOTE_PLACE, INT(compare, 0, 0, 4), INT(swap, 1, 0, 4), BATCH, ROW(.weight = 3))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);

	while (count--) {
		ibv_wr_atomic_cmp_swp(batch, remote_key(remote ?: mr, mw, spoil),
				      mr_iova(remote ?: mr) + remote_offset, compare, swap);
		set_data(batch, mr, offset, length, num_sge, spoil);
	}
	return end_batch(batch, abort);
}

OP(ibv_wr_atomic_write, RETURNS(returned_errno), BUILDS(wr_atomic_write),
   USES(mr, remote, .passing = true), OPTIONAL(mw, mw, .passing = true),
   INT(remote_offset, 0, 0, 8192), INT(value, 1, 0, 4),
   FLAGS(send_flags, send_flag_names, IBV_SEND_SIGNALED), BATCH, ROW(.weight = 2))
{
	struct ibv_qp_ex *batch = start_batch(qp, send_flags);
	int64_t word = value;

	while (count--)
		ibv_wr_atomic_write(batch, remote_key(remote, mw, spoil),
				    mr_iova(remote) + remote_offset, &word);
	return end_batch(batch, abort);
}
