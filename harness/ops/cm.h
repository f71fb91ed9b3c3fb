/* The kinds and constants of librdmacm's connection manager. */
#pragma once

#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>

#include "ops/cm_compat.h"
#include "ops/shared/support.h"
#include "ops/verbs.h"

FAMILY(cm, LIBRDMACM);
FAMILY(endpoint, LIBRDMACM);
FAMILY(addrinfo, LIBRDMACM);
FAMILY(multicast, LIBRDMACM);

KIND(event_channel, struct rdma_event_channel *, "ch", .flags = KIND_CONTAINER);
KIND(id, struct rdma_cm_id *, "id", .flags = KIND_IN_CONTEXT | KIND_ONE_THREAD | KIND_PINS_OTHERS,
     .context_at = offsetof(struct rdma_cm_id, verbs));
KIND(cm_event, struct rdma_cm_event *, "event", .flags = KIND_PINS);
KIND(addrinfo, struct rdma_addrinfo *, "res");
/* What rdma_create_qp(), rdma_create_srq() and rdma_join_multicast() hang on an id. */
KIND(id_qp, struct ibv_qp *, "qp");
KIND(id_srq, struct ibv_srq *, "srq");
KIND(membership, void *, "group");

enum id_state {
	ID_BOUND = BIT(0),
	ID_LISTENING = BIT(1),
	ID_RESOLVED = BIT(2),
	ID_ROUTED = BIT(3),
	ID_REQUESTED = BIT(4),
	ID_CONNECTING = BIT(5),
	ID_HAS_QP = BIT(6),
	/* id->pd points at a PD of the caller's, which may since have been freed. */
	ID_CALLERS_PD = BIT(7),
	ID_HAS_SRQ = BIT(8),
	ID_JOINED = BIT(9),
	/* It has no channel, so its calls wait for their events. */
	ID_SYNC = BIT(10),
	/* From rdma_create_ep(): only rdma_destroy_ep() frees all of it. */
	ID_ENDPOINT = BIT(11),
};

#define ID_OF_REQUEST (ID_BOUND | ID_RESOLVED | ID_ROUTED | ID_REQUESTED)

CONSTANTS(port_spaces, RDMA_PS_, TCP, UDP, IB, IPOIB);
CONSTANTS(cm_events, RDMA_CM_EVENT_, ADDR_RESOLVED, ADDR_ERROR, ROUTE_RESOLVED, ROUTE_ERROR,
	  CONNECT_REQUEST, CONNECT_RESPONSE, CONNECT_ERROR, UNREACHABLE, REJECTED, ESTABLISHED,
	  DISCONNECTED, DEVICE_REMOVAL, MULTICAST_JOIN, MULTICAST_ERROR, ADDR_CHANGE, TIMEWAIT_EXIT,
	  ADDRINFO_RESOLVED, ADDRINFO_ERROR, USER);

#define PORT(name, usual) RANGE(name, usual, 0, 65535)
#define PRIVATE_DATA RANGE(private_data_len, 0, 0, 255)

/* For SKIP_IF and THEN. */
#define HANDLE(name) (step->call->args[name##_at])
#define ID_IS(name, bits) (OBJECT(name)->state & (bits))
#define BLOCKS_IF_SYNC(name) BLOCKS_IF(ID_IS(name, ID_SYNC))
/* A QP that may be attached to a group cannot be destroyed, and librdmacm would not say so. */
#define QP_IS_JOINED(name) \
	((name)->qp && objects_attachment(step->objects, step->call, &membership_kind) != NO_HANDLE)
