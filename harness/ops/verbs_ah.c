/* Address handles. */
#include "ops/shared/verbs_address.h"
#include "ops/shared/buffer.h"

#define OP_FAMILY verbs_family

/* A multicast group, if given, takes the place of dst. */
OP(ibv_create_ah, MAKES(ah), USES(pd, pd), ADDRESS(dst, dev0), INT(sgid_index, 1, 0, 3),
   INT(port_num, 1, 1, 2), OPTIONAL_GROUP(group), SKIP_IF(!dst))
{
	struct ibv_ah_attr attr = path_to(group ?: dst);

	attr.grh.sgid_index = sgid_index;
	attr.port_num = port_num;
	return ibv_create_ah(pd, &attr);
}

/* The way back to the sender of the datagram that was received at this offset. */
OP(ibv_create_ah_from_wc, MAKES(ah), USES(pd, pd), USES(mr, mr, .passing = true),
   RANGE(offset, 0, 0, 8192), INT(port_num, 1, 1, 2),
   SKIP_IF(!MR_CAN_TOUCH(mr, offset, sizeof(struct ibv_grh))), ROW(.weight = 1))
{
	struct ibv_wc wc = { .wc_flags = IBV_WC_GRH };
	struct ibv_grh grh;

	memcpy(&grh, (char *)mr->addr + offset, sizeof(grh));
	return ibv_create_ah_from_wc(pd, &wc, &grh, port_num);
}

OP(ibv_destroy_ah, RETURNS(returned_errno), RELEASES(ah, ah))
{
	return ibv_destroy_ah(ah);
}

/* It waits three seconds for a neighbour that is not there, which a campaign cannot afford. */
OP(ibv_resolve_eth_l2_from_gid, RETURNS(negative), USES(context, ctx), PEER(dst),
   RANGE(with_vid, 1, 0, 1), ROW(.flags = OP_BY_HAND))
{
	struct ibv_ah_attr attr = path_to(dst);
	uint8_t mac[ETHERNET_LL_SIZE];
	uint16_t vid;

	return ibv_resolve_eth_l2_from_gid(ctx, &attr, mac, with_vid ? &vid : NULL) ? -1 : 0;
}
