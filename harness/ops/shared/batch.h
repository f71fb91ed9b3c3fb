/*
 * Posting through ibv_qp_ex. The send queue is locked from ibv_wr_start() to ibv_wr_complete(),
 * so an op is a whole batch: `count` requests of one builder, completed or aborted.
 */
#pragma once

#include "ops/shared/work.h"
#include "scenario/network.h"

#define BATCH SPOIL, COUNT, RANGE(abort, 0, 0, 1)
/*
 * A QP has only the builders that it was made with. siw has none, and its QPs lack the member that
 * ibv_qp_to_qp_ex() reads.
 */
#define BUILDS(builder)                                         \
	USES(qp, qp, .needs = QP_EXTENDED, .sets = QP_SENDING), \
		SKIP_IF(driver_is_siw() || !ibv_qp_to_qp_ex(qp) || !ibv_qp_to_qp_ex(qp)->builder)

struct ibv_qp_ex *start_batch(struct ibv_qp *qp, int send_flags);
int end_batch(struct ibv_qp_ex *batch, bool aborted);
/* Gives the request that was just built its data, through the setter that suits it. */
void set_data(struct ibv_qp_ex *batch, const struct ibv_mr *mr, int offset, int length, int num_sge,
	      int spoil);
