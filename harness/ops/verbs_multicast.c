/* Attaching datagram queue pairs to multicast groups. */
#include "ops/shared/verbs_address.h"

#define OP_FAMILY verbs_multicast_family

KIND(attachment, struct ibv_qp *, "group");

const char *group_string(int64_t group)
{
	static const char *const strings[] = { "224.0.0.1", "ff02::1", "ff0e::db8:0:1", NULL };

	return strings[group];
}

/*
 * A second attach succeeds and is not counted, so there would be nothing for its detach.
 * The groups of an id's QP are librdmacm's to manage.
 */
OP(ibv_attach_mcast, RETURNS(returned_errno), USES(qp, qp), GROUP(group), ATTACHES(attachment),
   SKIP_IF(!group || OBJECT(qp)->borrowed),
   SKIP_IF(objects_attachment(step->objects, step->call, &attachment_kind) != NO_HANDLE),
   ROW(.weight = 4))
{
	union ibv_gid gid = gid_of(group);

	return ibv_attach_mcast(qp, &gid, 0);
}

OP(ibv_detach_mcast, RETURNS(returned_errno), USES(qp, qp), GROUP(group), DETACHES(attachment),
   ROW(.weight = 2))
{
	union ibv_gid gid = gid_of(group);

	return ibv_detach_mcast(qp, &gid, 0);
}
