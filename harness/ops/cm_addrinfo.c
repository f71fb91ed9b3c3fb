/* Resolving a name through an id's events, and writing events, from rdma-core 65. */
#include <netdb.h>

#include "ops/cm.h"
#include "ops/shared/newer.h"

#define OP_FAMILY addrinfo_family

#define NEEDS_USER_EVENTS ROW(.requires = CAN_WRITE_CM_EVENTS, .weight = 4)

CONSTANTS(resolve_flags, RAI_, PASSIVE, NUMERICHOST, NOROUTE, FAMILY, SA, DNS);

/* A synchronous listener would take the next request for the answer that it waits for. */
OP(rdma_resolve_addrinfo, RETURNS(minus_one), USES(id, id), ADDRESS(node, dev0), PORT(port, 0),
   FLAGS(flags, resolve_flags, 0), CHOICE(ps, port_spaces, RDMA_PS_TCP), RANGE(hints, 1, 0, 1),
   BLOCKS_IF_SYNC(id), SKIP_IF(ID_IS(id, ID_SYNC) && ID_IS(id, ID_LISTENING)), NEEDS_USER_EVENTS)
{
	int (*resolve)(struct rdma_cm_id *, const char *, const char *,
		       const struct rdma_addrinfo *) = newer_cm_function("rdma_resolve_addrinfo");
	struct rdma_addrinfo wanted = { .ai_flags = flags, .ai_port_space = ps };
	char service[8];

	snprintf(service, sizeof(service), "%hu", (unsigned short)port);
	if (!resolve(id, node, service, hints ? &wanted : NULL))
		return 0;
	/* It leaves the codes of getaddrinfo() in errno, and those are below -1. */
	return errno < -1 ? fail_with(errno == EAI_MEMORY ? ENOMEM : EINVAL) : -1;
}

OP(rdma_query_addrinfo, RETURNS(minus_one), USES(id, id, .passing = true), YIELDS(addrinfo, res),
   NEEDS_USER_EVENTS)
{
	int (*query)(struct rdma_cm_id *, struct rdma_addrinfo **) =
		newer_cm_function("rdma_query_addrinfo");

	return query(id, res);
}

/* The next call on a synchronous id would take this event for its own. */
OP(rdma_write_cm_event, RETURNS(minus_one), USES(id, id),
   CHOICE(event, cm_events, RDMA_CM_EVENT_USER), INT(status, 0, 0, 4), INT(arg, 0, 0, 255),
   SKIP_IF(ID_IS(id, ID_SYNC)), NEEDS_USER_EVENTS)
{
	int (*post)(struct rdma_cm_id *, int, int, uint64_t) =
		newer_cm_function("rdma_write_cm_event");

	return post(id, event, status, arg);
}
