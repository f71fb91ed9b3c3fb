/* The handshake, with the id's own queue pair or with one made outside it. */
#include "ops/cm.h"

#define OP_FAMILY cm_family

CONSTANTS(handshake_states, IBV_QPS_, INIT, RTR, RTS, ERR);
CONSTANTS(notifications, IBV_EVENT_, COMM_EST, PATH_MIG, QP_FATAL);

/* With conn_param=0 the call is given NULL instead. */
#define CONNECTION_PARAMETERS                                                       \
	OPTIONAL(qp, qp), PRIVATE_DATA, RANGE(responder_resources, 1, 0, 255),      \
		RANGE(initiator_depth, 1, 0, 255), RANGE(rnr_retry_count, 7, 0, 7), \
		RANGE(flow_control, 0, 0, 1), RANGE(conn_param, 1, 0, 1)

OP(rdma_connect, RETURNS(minus_one),
   USES(id, id, .needs = ID_ROUTED, .lacks = ID_CONNECTING | ID_REQUESTED, .sets = ID_CONNECTING),
   CONNECTION_PARAMETERS, RANGE(retry_count, 7, 0, 7), BLOCKS_IF_SYNC(id), SKIP_IF(!id->verbs),
   THEN(step->connected = !step->error && ID_IS(id, ID_SYNC) && id->qp))
{
	uint8_t bytes[255];
	struct rdma_conn_param param = {
		.private_data = private_data_len ? private_bytes(bytes) : NULL,
		.private_data_len = private_data_len,
		.responder_resources = responder_resources,
		.initiator_depth = initiator_depth,
		.flow_control = flow_control,
		.retry_count = retry_count,
		.rnr_retry_count = rnr_retry_count,
		.srq = qp ? qp->srq != NULL : 0,
		.qp_num = qp ? qp->qp_num : 0,
	};

	return rdma_connect(id, conn_param ? &param : NULL);
}

/* Once accepted, a synchronous request no longer counts against its listener. */
OP(rdma_accept, RETURNS(minus_one),
   USES(id, id, .needs = ID_REQUESTED, .lacks = ID_CONNECTING, .sets = ID_CONNECTING),
   CONNECTION_PARAMETERS, BLOCKS_IF_SYNC(id), SKIP_IF(!id->verbs || (!conn_param && !id->qp)),
   THEN(if (!step->error) object_let_go(step->objects, HANDLE(id), &id_kind)))
{
	uint8_t bytes[255];
	struct rdma_conn_param param = {
		.private_data = private_data_len ? private_bytes(bytes) : NULL,
		.private_data_len = private_data_len,
		.responder_resources = responder_resources,
		.initiator_depth = initiator_depth,
		.flow_control = flow_control,
		.rnr_retry_count = rnr_retry_count,
		.srq = qp ? qp->srq != NULL : 0,
		.qp_num = qp ? qp->qp_num : 0,
	};

	return rdma_accept(id, conn_param ? &param : NULL);
}

OP(rdma_reject, RETURNS(minus_one), USES(id, id, .needs = ID_REQUESTED), PRIVATE_DATA)
{
	uint8_t bytes[255];

	return rdma_reject(id, private_data_len ? private_bytes(bytes) : NULL, private_data_len);
}

OP(rdma_reject_ece, RETURNS(minus_one), USES(id, id, .needs = ID_REQUESTED), PRIVATE_DATA,
   ROW(.weight = 2))
{
	uint8_t bytes[255];

	return rdma_reject_ece(id, private_data_len ? private_bytes(bytes) : NULL,
			       private_data_len);
}

OP(rdma_disconnect, RETURNS(minus_one), USES(id, id, .needs = ID_CONNECTING), BLOCKS_IF_SYNC(id),
   SKIP_IF(ID_IS(id, ID_LISTENING) && ID_IS(id, ID_SYNC)))
{
	return rdma_disconnect(id);
}

/* With a QP, it also moves that QP to the state, using the attributes that came back. */
OP(rdma_init_qp_attr, RETURNS(minus_one), USES(id, id, .needs = ID_BOUND), OPTIONAL(qp, qp),
   CHOICE(qp_state, handshake_states, IBV_QPS_INIT, .always_shown = true), ROW(.weight = 5))
{
	struct ibv_qp_attr attr = { .qp_state = qp_state };
	int mask;

	if (rdma_init_qp_attr(id, &attr, &mask))
		return -1;
	return qp ? rdma_seterrno(ibv_modify_qp(qp, &attr, mask)) : 0;
}

OP(rdma_establish, RETURNS(minus_one), USES(id, id, .needs = ID_CONNECTING, .lacks = ID_HAS_QP),
   ROW(.weight = 4))
{
	return rdma_establish(id);
}

OP(rdma_notify, RETURNS(minus_one), USES(id, id, .needs = ID_CONNECTING),
   CHOICE(event, notifications, IBV_EVENT_COMM_EST), ROW(.weight = 4))
{
	return rdma_notify(id, event);
}

OP(rdma_set_local_ece, RETURNS(minus_one), USES(id, id, .lacks = ID_HAS_QP),
   RANGE(vendor_id, 1, 0, 0xffffff), INT(options, 0, 0, 255),
   ROW(.flags = OP_NO_FAULTS, .weight = 2))
{
	struct ibv_ece ece = { .vendor_id = vendor_id, .options = options };

	return rdma_set_local_ece(id, &ece);
}

/* ENOMSG if a vendor_id is given and the peer sent another. */
OP(rdma_get_remote_ece, RETURNS(minus_one), USES(id, id, .lacks = ID_HAS_QP),
   RANGE(vendor_id, 0, 0, 0xffffff), ROW(.flags = OP_NO_FAULTS, .weight = 1))
{
	struct ibv_ece ece;

	if (rdma_get_remote_ece(id, &ece))
		return -1;
	return rdma_seterrno(vendor_id && (int)ece.vendor_id != vendor_id ? ENOMSG : 0);
}
