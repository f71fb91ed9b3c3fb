/* Endpoints: synchronous ids that one call takes from a name to the brink of a connection. */
#include <netdb.h>

#include "ops/cm.h"
#include "ops/shared/cm_address.h"

#define OP_FAMILY endpoint_family

CONSTANTS(address_flags, RAI_, PASSIVE, NUMERICHOST, NOROUTE, FAMILY);

/* With hints=0 the call is given NULL instead of src, flags, ps and type. */
OP(rdma_getaddrinfo, RETURNS(minus_one), ADDRESS(node, dev0), PORT(port, 0), ADDRESS(src, none),
   FLAGS(flags, address_flags, 0), CHOICE(ps, port_spaces, RDMA_PS_TCP),
   CHOICE(type, qp_types, IBV_QPT_RC), RANGE(hints, 1, 0, 1), YIELDS(addrinfo, res),
   ROW(.weight = 4))
{
	struct rdma_addrinfo wanted = {
		.ai_flags = flags,
		.ai_qp_type = type,
		.ai_port_space = ps,
		.ai_src_addr = SOCKET_ADDRESS(src, 0),
	};
	char service[8];

	if (src)
		wanted.ai_src_len = ADDRESS_LENGTH(src);
	snprintf(service, sizeof(service), "%hu", (unsigned short)port);

	int error = rdma_getaddrinfo(node, service, hints ? &wanted : NULL, res);

	/* It passes on the codes of getaddrinfo(), which are no errnos. */
	if (error && error != -1 && error != EAI_SYSTEM)
		return fail_with(error == EAI_MEMORY ? ENOMEM : EINVAL);
	return error;
}

OP(rdma_freeaddrinfo, RETURNS_NOTHING, RELEASES(addrinfo, res),
   ROW(.flags = OP_NO_FAULTS, .weight = 2))
{
	rdma_freeaddrinfo(res);
}

/* With qp_init_attr=0 the call is given NULL, and neither it nor its requests get a QP. */
/* The id's context is not known beforehand, and the library checks only the PD against it. */
OP(rdma_create_ep, RETURNS(minus_one), USES(addrinfo, res, .passing = true), OPTIONAL(pd, pd),
   OPTIONAL(cq, send_cq), OPTIONAL(cq, recv_cq), OPTIONAL(srq, srq), QP_SIZES,
   RANGE(sq_sig_all, 0, 0, 1), RANGE(qp_init_attr, 1, 0, 1), BLOCKS_IF(true),
   SKIP_IF(!pd && (send_cq || recv_cq || srq)), YIELDS(id, id),
   THEN(step_made(step)->state |= pd ? ID_CALLERS_PD : 0),
   ROW(.made_state = ID_BOUND | ID_ROUTED | ID_HAS_QP | ID_SYNC | ID_ENDPOINT,
       .released_by = "rdma_destroy_ep", .weight = 4))
{
	struct ibv_qp_init_attr attr = {
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = srq,
		.cap = QP_CAP,
		.sq_sig_all = sq_sig_all,
	};

	return rdma_create_ep(id, res, pd, qp_init_attr ? &attr : NULL);
}

OP(rdma_destroy_ep, RETURNS_NOTHING, RELEASES(id, id), SKIP_IF(QP_IS_JOINED(id)),
   ROW(.flags = OP_ALONE, .weight = 4))
{
	rdma_destroy_ep(id);
}

/* The new id's QP is made of what the listener was given. */
static inline void inherit_from_listener(struct step *step, const struct object *listener,
					 const struct rdma_cm_id *id)
{
	if (!id || !id->qp)
		return;
	step_made(step)->state |= ID_HAS_QP | (listener->state & ID_CALLERS_PD);
	for (size_t i = 0; i < listener->hold_count; i++)
		object_hold(step->objects, step->index, listener->holds[i]);
}

/* The new id keeps the request's event, and so holds the listener until it is accepted. */
OP(rdma_get_request, RETURNS(minus_one), USES(id, listener, .needs = ID_LISTENING),
   BLOCKS_IF_SYNC(listener), YIELDS(id, id),
   THEN(inherit_from_listener(step, OBJECT(listener), *id)),
   ROW(.flags = OP_CONSUMES, .made_state = ID_OF_REQUEST | ID_SYNC,
       .released_by = "rdma_destroy_ep", .weight = 3))
{
	return rdma_get_request(listener, id);
}
