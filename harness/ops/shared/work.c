#include "ops/shared/work.h"

static uint32_t spoiled(uint32_t key, bool wrong, bool unknown)
{
	return key ^ (wrong ? 1 : 0) ^ (unknown ? 0x40000000 : 0);
}

uint32_t remote_key(const struct ibv_mr *mr, const struct ibv_mw *mw, int spoil)
{
	return spoiled(mw ? mw->rkey : mr->rkey, spoil & SPOIL_WRONG_RKEY,
		       spoil & SPOIL_UNKNOWN_RKEY);
}

uint32_t remote_qkey(int spoil)
{
	return spoiled(USUAL_QKEY, spoil & SPOIL_WRONG_QKEY, false);
}

uint32_t remote_qpn(const struct ibv_qp *qp)
{
	return qp ? qp->qp_num : MULTICAST_QPN;
}

void split_range(struct ibv_sge *sges, int num_sge, const struct ibv_mr *mr, int offset,
		 uint32_t length, int send_flags, int spoil)
{
	uint64_t start =
		(send_flags & IBV_SEND_INLINE ? (uintptr_t)mr->addr : mr_iova(mr)) + offset;

	for (int i = 0; i < num_sge; i++) {
		uint32_t piece = length / num_sge;

		sges[i].addr = start + (uint64_t)i * piece;
		sges[i].length = i < num_sge - 1 ? piece : length - i * piece;
		sges[i].lkey =
			spoiled(mr->lkey, spoil & SPOIL_WRONG_LKEY, spoil & SPOIL_UNKNOWN_LKEY);
	}
}

struct ibv_mw_bind_info window_onto(struct ibv_mr *mr, int offset, int length, int access)
{
	if (!mr)
		return (struct ibv_mw_bind_info){ .mw_access_flags = access };
	return (struct ibv_mw_bind_info){
		.mr = mr,
		.addr = mr_iova(mr) + offset,
		.length = length,
		.mw_access_flags = access,
	};
}

void note_window_bound(struct step *step, size_t qp_arg, size_t mw_arg)
{
	const struct object *window = step_object(step, mw_arg);
	int64_t owner = step_object(step, qp_arg)->owner;

	for (size_t i = 0; i < window->hold_count; i++)
		if (window->holds[i] == owner)
			return;
	if (owner != NO_HANDLE)
		object_hold(step->objects, step->call->args[mw_arg], owner);
}
