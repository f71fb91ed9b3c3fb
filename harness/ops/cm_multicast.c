/* Multicast groups. Destroying an id leaves them, so a membership ends with its id. */
#include "ops/cm.h"
#include "ops/shared/support.h"
#include "ops/shared/verbs_address.h"

#define OP_FAMILY multicast_family

CONSTANTS(join_states, RDMA_MC_JOIN_FLAG_, FULLMEMBER, SENDONLY_FULLMEMBER);

#define GROUP_ADDRESS STRING(addr, group_names, group_string, 0, .always_shown = true)
#define JOIN_ROW                                                                            \
	USES(id, id, .needs = ID_BOUND, .sets = ID_JOINED, .passing = true), GROUP_ADDRESS, \
		ATTACHES(membership), ROW(.lender = &id_kind, .weight = 4)

OP(rdma_join_multicast, RETURNS(minus_one), JOIN_ROW, BLOCKS_IF_SYNC(id))
{
	return rdma_join_multicast(id, SOCKET_ADDRESS(addr, 0), NULL);
}

OP(rdma_join_multicast_ex, RETURNS(minus_one), JOIN_ROW,
   CHOICE(join_flags, join_states, RDMA_MC_JOIN_FLAG_FULLMEMBER), BLOCKS_IF_SYNC(id))
{
	struct rdma_cm_join_mc_attr_ex attr = {
		.comp_mask = RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS,
		.join_flags = join_flags,
		.addr = SOCKET_ADDRESS(addr, 0),
	};

	return rdma_join_multicast_ex(id, &attr, NULL);
}

/* librdmacm drops the group before telling the kernel, then waits for the join event's ack. */
OP(rdma_leave_multicast, RETURNS(minus_one), USES(id, id, .needs = ID_JOINED), GROUP_ADDRESS,
   DETACHES(membership), SKIP_IF(OBJECT(id)->pins),
   ROW(.flags = OP_ALWAYS_RELEASES | OP_NO_FAULTS | OP_ALONE, .weight = 6))
{
	return rdma_leave_multicast(id, SOCKET_ADDRESS(addr, 0));
}
