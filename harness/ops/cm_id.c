/* Event channels and ids, up to the point where a connection can be asked for. */
#include "ops/cm.h"
#include "ops/shared/support.h"

#define OP_FAMILY cm_family

#define ID_ADDRESS(name, usual) STRING(name, id_address_names, address_string, ADDRESS_##usual)

CONSTANTS(option_levels, RDMA_OPTION_, ID, IB);
CONSTANTS(id_options, RDMA_OPTION_ID_, TOS, REUSEADDR, AFONLY, ACK_TIMEOUT);

OP(rdma_create_event_channel, MAKES(event_channel), ROW(.weight = 4),
   THEN(if (step->made) make_nonblocking(((struct rdma_event_channel *)step->made)->fd)))
{
	return rdma_create_event_channel();
}

OP(rdma_destroy_event_channel, RETURNS_NOTHING, RELEASES(event_channel, channel),
   ROW(.in_use = IN_USE_ORPHANS, .weight = 3))
{
	rdma_destroy_event_channel(channel);
}

OP(rdma_create_id, RETURNS(minus_one), OPTIONAL(event_channel, channel, .usually_given = true),
   CHOICE(ps, port_spaces, RDMA_PS_TCP), YIELDS(id, id),
   THEN(step_made(step)->state |= channel ? 0 : ID_SYNC))
{
	return rdma_create_id(channel, id, NULL, ps);
}

OP(rdma_destroy_id, RETURNS(minus_one), RELEASES(id, id, .lacks = ID_ENDPOINT),
   SKIP_IF(id->qp || ID_IS(id, ID_ENDPOINT)))
{
	return rdma_destroy_id(id);
}

static inline void note_migration(struct step *step, size_t id, int64_t channel)
{
	struct object *moved = &step->objects->at[id];

	if (step->error)
		return;
	object_let_go(step->objects, id, &event_channel_kind);
	/* Migrating acknowledges the request's event, so the id no longer holds its listener. */
	object_let_go(step->objects, id, &id_kind);
	object_hold(step->objects, id, channel);
	moved->state = channel == NO_HANDLE ? moved->state | ID_SYNC : moved->state & ~ID_SYNC;
}

/* The call waits until the id's events are acknowledged, even a synchronous request's. */
OP(rdma_migrate_id, RETURNS(minus_one), USES(id, id),
   OPTIONAL(event_channel, channel, .usually_given = true),
   SKIP_IF(OBJECT(id)->pins || object_is_held_by(step->objects, HANDLE(id), &id_kind)),
   THEN(note_migration(step, HANDLE(id), HANDLE(channel))), ROW(.flags = OP_ALONE, .weight = 6))
{
	return rdma_migrate_id(id, channel);
}

OP(rdma_bind_addr, RETURNS(minus_one), USES(id, id, .lacks = ID_BOUND, .sets = ID_BOUND),
   ID_ADDRESS(addr, dev0), PORT(port, 0))
{
	return rdma_bind_addr(id, SOCKET_ADDRESS(addr, port));
}

OP(rdma_listen, RETURNS(minus_one),
   USES(id, id, .lacks = ID_RESOLVED | ID_LISTENING, .sets = ID_BOUND | ID_LISTENING),
   INT(backlog, 4, 0, 8))
{
	return rdma_listen(id, backlog);
}

OP(rdma_resolve_addr, RETURNS(minus_one),
   USES(id, id, .lacks = ID_RESOLVED | ID_LISTENING, .sets = ID_BOUND | ID_RESOLVED),
   ID_ADDRESS(src, none), ID_ADDRESS(dst, dev0), PORT(port, 0), INT(timeout_ms, 1000, 1, 2000),
   BLOCKS_IF_SYNC(id))
{
	return rdma_resolve_addr(id, SOCKET_ADDRESS(src, 0), SOCKET_ADDRESS(dst, port), timeout_ms);
}

OP(rdma_resolve_route, RETURNS(minus_one),
   USES(id, id, .needs = ID_RESOLVED, .lacks = ID_ROUTED, .sets = ID_ROUTED),
   INT(timeout_ms, 1000, 1, 2000), BLOCKS_IF_SYNC(id), SKIP_IF(!id->verbs))
{
	return rdma_resolve_route(id, timeout_ms);
}

/* Stands in for rdma_resolve_route(), with the path between the id's own two addresses. */
static int set_path(struct rdma_cm_id *id)
{
	const struct rdma_ib_addr *ends = &id->route.addr.addr.ibaddr;
	struct ibv_path_data path = {
		.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL,
		.path = { .dgid = ends->dgid,
			  .sgid = ends->sgid,
			  .flowlabel_hoplimit = htonl(64),
			  .reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1,
			  .pkey = ends->pkey,
			  .mtu = IBV_MTU_1024 },
	};

	return rdma_set_option(id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &path, sizeof(path));
}

/* Level ib has one option, the path, and takes neither optname nor value. */
OP(rdma_set_option, RETURNS(minus_one), USES(id, id), CHOICE(level, option_levels, RDMA_OPTION_ID),
   CHOICE(optname, id_options, RDMA_OPTION_ID_REUSEADDR, .always_shown = true),
   RANGE(value, 1, 0, 255), SKIP_IF(level == RDMA_OPTION_IB && !id->verbs))
{
	uint8_t byte = value;

	if (level == RDMA_OPTION_IB)
		return set_path(id);
	if (optname == RDMA_OPTION_ID_TOS || optname == RDMA_OPTION_ID_ACK_TIMEOUT)
		return rdma_set_option(id, level, optname, &byte, sizeof(byte));
	return rdma_set_option(id, level, optname, &value, sizeof(value));
}
