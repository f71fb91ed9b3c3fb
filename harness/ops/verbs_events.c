/* Completion and asynchronous events. Destroying an object waits for its events' acknowledgement.
 */
#include <stdlib.h>

#include "guest/world/idle.h"
#include "ops/shared/support.h"
#include "ops/verbs.h"

#define OP_FAMILY events_family

KIND(cq_event, struct ibv_cq *, "event", .flags = KIND_PINS);
KIND(async_event, struct ibv_async_event *, "async", .flags = KIND_PINS);

CONSTANTS(async_events, IBV_EVENT_, CQ_ERR, QP_FATAL, QP_REQ_ERR, QP_ACCESS_ERR, COMM_EST,
	  SQ_DRAINED, PATH_MIG, PATH_MIG_ERR, DEVICE_FATAL, PORT_ACTIVE, PORT_ERR, LID_CHANGE,
	  PKEY_CHANGE, SM_CHANGE, SRQ_ERR, SRQ_LIMIT_REACHED, QP_LAST_WQE_REACHED,
	  CLIENT_REREGISTER, GID_CHANGE, WQ_FATAL);

static void pin(struct step *step, const struct kind *kind, const void *element)
{
	int64_t handle = objects_find(step->objects, kind, (intptr_t)element);

	if (handle != NO_HANDLE)
		object_hold(step->objects, step->index, handle);
}

OP(ibv_req_notify_cq, RETURNS(returned_errno), USES(cq, cq, .sets = CQ_ARMED),
   RANGE(solicited_only, 0, 0, 1), ROW(.weight = 3))
{
	return ibv_req_notify_cq(cq, solicited_only);
}

OP(ibv_get_cq_event, MAKES(cq_event), USES(comp_channel, channel), WAIT(timeout, 2000),
   THEN(if (step->made) pin(step, &cq_kind, (void *)step->made)), ROW(.weight = 2))
{
	struct ibv_cq *cq;
	void *cq_context;

	errno = ETIME;
	if (!wait_readable(channel->fd, timeout) || ibv_get_cq_event(channel, &cq, &cq_context))
		return NULL;
	return cq;
}

OP(ibv_ack_cq_events, RETURNS_NOTHING, RELEASES(cq_event, event),
   ROW(.flags = OP_NO_FAULTS, .weight = 1))
{
	ibv_ack_cq_events(event, 1);
}

/* Whether the event is about an object that librdmacm made, and may destroy unasked. */
static bool is_foreign(const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		return event->element.cq->cq_context != OWN_MARK;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		return event->element.srq->srq_context != OWN_MARK;
	case IBV_EVENT_QP_FATAL ... IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return event->element.qp->qp_context != OWN_MARK;
	default:
		return false;
	}
}

/* No two objects share an address, and none is at a port's number. */
static void pin_element(struct step *step, const struct ibv_async_event *event)
{
	if (!event || !event->element.cq)
		return;
	pin(step, &cq_kind, event->element.cq);
	pin(step, &srq_kind, event->element.srq);
	pin(step, &qp_kind, event->element.qp);
}

/* As with `expect`, another event than the named one is ENOMSG. It is yielded all the same. */
OP(ibv_get_async_event, RETURNS(minus_one), USES(context, ctx),
   CHOICE(event, async_events, IBV_EVENT_CQ_ERR, .always_shown = true), WAIT(timeout, 2000),
   YIELDS(async_event, taken), TELLS(came, async_events), THEN(pin_element(step, *taken)),
   ROW(.flags = OP_MAY_NOT_MAKE, .weight = 2))
{
	struct ibv_async_event next = { 0 };

	if (!wait_readable(ctx->async_fd, timeout))
		return fail_with(ETIME);
	if (ibv_get_async_event(ctx, &next))
		return -1;
	*came = next.event_type;
	*taken = is_foreign(&next) ? NULL : malloc(sizeof(next));
	if (*taken)
		**taken = next;
	else
		ibv_ack_async_event(&next);
	return *came == event ? 0 : fail_with(ENOMSG);
}

OP(ibv_ack_async_event, RETURNS_NOTHING, RELEASES(async_event, event),
   ROW(.flags = OP_NO_FAULTS, .weight = 1))
{
	ibv_ack_async_event(event);
	free(event);
}
