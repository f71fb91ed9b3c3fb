/* Taking and acknowledging the connection manager's events. */
#include "guest/world/idle.h"
#include "ops/cm.h"
#include "ops/shared/support.h"

#define OP_FAMILY cm_family

static bool carries_private_bytes(const struct rdma_cm_event *event, int length)
{
	const struct rdma_conn_param *param = &event->param.conn;
	uint8_t sent[255];

	return param->private_data_len >= length &&
	       memcmp(param->private_data, private_bytes(sent), length) == 0;
}

OP(expect, RETURNS(minus_one), USES(event_channel, channel),
   CHOICE(event, cm_events, RDMA_CM_EVENT_ESTABLISHED, .always_shown = true), WAIT(timeout, 2000),
   PRIVATE_DATA, YIELDS(id, requested), TELLS(came, cm_events),
   THEN(step->connected = *came == RDMA_CM_EVENT_ESTABLISHED),
   ROW(.flags = OP_MAY_NOT_MAKE, .made_state = ID_OF_REQUEST, .weight = 20))
{
	struct rdma_cm_event *next;

	if (!wait_readable(channel->fd, timeout))
		return fail_with(ETIME);
	if (rdma_get_cm_event(channel, &next))
		return -1;

	bool intact = private_data_len ? carries_private_bytes(next, private_data_len) : true;

	*came = next->event;
	if (next->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		*requested = next->id;
	rdma_ack_cm_event(next);
	if (*came != event)
		return fail_with(ENOMSG);
	return intact ? 0 : fail_with(EBADMSG);
}

/* A connect request counts against its listener. */
static inline void pin_id(struct step *step, const struct rdma_cm_event *event)
{
	if (!event)
		return;
	object_hold(
		step->objects, step->index,
		objects_find(step->objects, &id_kind, (intptr_t)(event->listen_id ?: event->id)));
	step->connected = event->event == RDMA_CM_EVENT_ESTABLISHED;
}

OP(rdma_get_cm_event, RETURNS(minus_one), USES(event_channel, channel), WAIT(timeout, 2000),
   YIELDS(cm_event, event), TELLS(came, cm_events), THEN(pin_id(step, *event)),
   ROW(.flags = OP_CONSUMES, .weight = 6))
{
	if (!wait_readable(channel->fd, timeout))
		return fail_with(ETIME);
	if (rdma_get_cm_event(channel, event))
		return -1;
	*came = (*event)->event;
	return 0;
}

/* Takes over the new id of a connect request. */
OP(rdma_event_id, MAKES(id), USES(cm_event, event, .passing = true), SKIP_IF(!event->listen_id),
   THEN(object_hold(step->objects, step->index,
		    object_held(step->objects, HANDLE(event), &event_channel_kind))),
   ROW(.flags = OP_NO_FAULTS | OP_ALONE, .made_state = ID_OF_REQUEST, .weight = 2))
{
	/* The library does not look at it again, so it can mark the id as taken. */
	event->listen_id = NULL;
	return event->id;
}

OP(rdma_ack_cm_event, RETURNS(minus_one), RELEASES(cm_event, event),
   ROW(.flags = OP_NO_FAULTS | OP_ALONE, .weight = 6))
{
	/* The id of a request is the receiver's to destroy, wanted or not. */
	if (event->listen_id)
		rdma_destroy_id(event->id);
	return rdma_ack_cm_event(event);
}
