/* Memory regions and windows. */
#include "ops/shared/support.h"
#include "ops/verbs.h"
#include "ops/shared/buffer.h"

#define OP_FAMILY verbs_family

CONSTANTS(mw_types, IBV_MW_TYPE_, 1, 2);
CONSTANTS(rereg_flags, IBV_REREG_MR_, CHANGE_TRANSLATION, CHANGE_PD, CHANGE_ACCESS);

#define REGION RANGE(length, 4096, 0, 1 << 20), FLAGS(access, access_flags, IBV_ACCESS_LOCAL_WRITE)

OP(ibv_reg_mr, MAKES(mr), USES(pd, pd), REGION)
{
	char *buffer = buffer_new(length);

	if (!buffer)
		return NULL;
	return buffer_registered(ibv_reg_mr(pd, buffer, length, access), buffer, length);
}

/* The kernel wants an iova that lies as far into its page as the buffer, which starts one. */
OP(ibv_reg_mr_iova, MAKES(mr), USES(pd, pd), REGION, INT(iova, 0, 0, 1 << 30), ROW(.weight = 2))
{
	char *buffer = buffer_new(length);

	if (!buffer)
		return NULL;
	buffer_set_iova(buffer, length, iova);
	return buffer_registered(ibv_reg_mr_iova(pd, buffer, length, iova, access), buffer, length);
}

static void move_to_pd(struct step *step, size_t mr_arg, size_t pd_arg)
{
	size_t mr = step->call->args[mr_arg];

	object_let_go(step->objects, mr, &pd_kind);
	object_hold(step->objects, mr, step->call->args[pd_arg]);
}

OP(ibv_rereg_mr, RETURNS(minus_one), USES(mr, mr),
   FLAGS(flags, rereg_flags, IBV_REREG_MR_CHANGE_ACCESS), OPTIONAL(pd, pd), REGION,
   SKIP_IF(!pd && (flags & IBV_REREG_MR_CHANGE_PD)),
   THEN(if (!step->error && (flags & IBV_REREG_MR_CHANGE_PD)) move_to_pd(step, mr_at, pd_at)),
   ROW(.flags = OP_ALONE, .weight = 1))
{
	bool moves = flags & IBV_REREG_MR_CHANGE_TRANSLATION;
	char *old_buffer = mr->addr, *buffer = moves ? buffer_new(length) : NULL;
	size_t old_length = mr->length;

	if (moves && !buffer)
		return -1;

	int failure = ibv_rereg_mr(mr, flags, pd, buffer, length,
				   flags & IBV_REREG_MR_CHANGE_ACCESS ? access : 0);

	if (mr->addr == old_buffer)
		buffer_free(buffer, length);
	else
		buffer_free(old_buffer, old_length);
	return failure ? fail_with(errno ?: EOPNOTSUPP) : 0;
}

OP(ibv_advise_mr, RETURNS(returned_errno), USES(mr, mr),
   CHOICE(advice, advices, IBV_ADVISE_MR_ADVICE_PREFETCH), INT(offset, 0, 0, 8192),
   INT(length, 4096, 0, 8192), RANGE(flush, 1, 0, 1), ROW(.weight = 1))
{
	struct ibv_sge sge = { .addr = mr_iova(mr) + offset, .length = length, .lkey = mr->lkey };

	return ibv_advise_mr(mr->pd, advice, flush ? IBV_ADVISE_MR_FLAG_FLUSH : 0, &sge, 1);
}

OP(ibv_dereg_mr, RETURNS(returned_errno), RELEASES(mr, mr), ROW(.in_use = IN_USE_REFUSED))
{
	void *buffer = mr->addr;
	size_t length = mr->length;
	int error = ibv_dereg_mr(mr);

	if (!error)
		buffer_free(buffer, length);
	return error;
}

OP(ibv_alloc_mw, MAKES(mw), USES(pd, pd), CHOICE(type, mw_types, IBV_MW_TYPE_1))
{
	return ibv_alloc_mw(pd, type);
}

OP(ibv_dealloc_mw, RETURNS(returned_errno), RELEASES(mw, mw))
{
	return ibv_dealloc_mw(mw);
}
