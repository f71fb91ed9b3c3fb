/* Each device's QP 1, without which it takes part in no connection. */
#include <sys/socket.h>
#include <unistd.h>
#include <infiniband/verbs.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

/* Each entry of the list has its number before its state. */
static int lists_stopped_qp(char *at, char *end)
{
	__u32 number = 0;

	while (at < end) {
		struct nlattr *attr = (struct nlattr *)at;
		int type = attr->nla_type & NLA_TYPE_MASK;

		at += NLA_HDRLEN;
		if (type == RDMA_NLDEV_ATTR_RES_QP || type == RDMA_NLDEV_ATTR_RES_QP_ENTRY)
			continue;
		if (type == RDMA_NLDEV_ATTR_RES_LQPN)
			memcpy(&number, at, sizeof(number));
		if (type == RDMA_NLDEV_ATTR_RES_STATE && number == 1 && *at == IBV_QPS_ERR)
			return 1;
		at += NLA_ALIGN(attr->nla_len) - NLA_HDRLEN;
	}
	return 0;
}

/* As "rdma resource show qp" has it. The kernel's own QPs come first in the list. */
static int has_stopped_qp(struct ibv_device *device)
{
	struct {
		struct nlmsghdr head;
		struct nlattr attr;
		__u32 device;
	} request = {
		.head.nlmsg_len = sizeof(request),
		.head.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_QP_GET),
		.head.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP,
		.attr = { NLA_HDRLEN + sizeof(__u32), RDMA_NLDEV_ATTR_DEV_INDEX },
		.device = ibv_get_device_index(device),
	};
	struct nlmsghdr reply[1024];
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);

	send(fd, &request, sizeof(request), 0);
	if (recv(fd, reply, sizeof(reply), 0) <= 0 || reply->nlmsg_type == NLMSG_ERROR)
		GIVE_UP("RDMA netlink lists no queue pairs");
	close(fd);
	return lists_stopped_qp(NLMSG_DATA(reply), (char *)reply + reply->nlmsg_len);
}

static int check_management(int verdict)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	/* Work queues get a moment to finish. */
	sleep(1);
	for (int i = 0; !verdict && list && list[i]; i++)
		if (has_stopped_qp(list[i]))
			FOUND("QP 1 of %s is in the error state", ibv_get_device_name(list[i]));
	return verdict;
}
