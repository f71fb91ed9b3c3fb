/* The kernel's RDMA objects. */
#include <sys/socket.h>
#include <unistd.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

/* Each entry of a summary has a name, and then a count. */
static long sum_entries(char *at, char *end, const char *name)
{
	const char *entry = "";
	long sum = 0;

	while (at < end) {
		struct nlattr *attr = (struct nlattr *)at;
		int type = attr->nla_type & NLA_TYPE_MASK;
		__u64 count = 0;

		at += NLA_HDRLEN;
		if (type == RDMA_NLDEV_ATTR_RES_SUMMARY ||
		    type == RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY)
			continue;
		if (type == RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME)
			entry = at;
		if (type == RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR && strcmp(entry, name) == 0)
			memcpy(&count, at, sizeof(count));
		sum += count;
		at += NLA_ALIGN(attr->nla_len) - NLA_HDRLEN;
	}
	return sum;
}

/* As "rdma resource" shows it, summed over the devices. */
static long count_rdma_resource(const char *name)
{
	struct nlmsghdr reply[1024],
		*message = reply,
		request = {
			.nlmsg_len = sizeof(request),
			.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_GET),
			.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP,
		};
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	long sum = 0, left = 0;

	send(fd, &request, sizeof(request), 0);
	for (;; message = NLMSG_NEXT(message, left)) {
		if (left <= 0) {
			left = recv(fd, reply, sizeof(reply), 0);
			message = reply;
		}
		if (left <= 0 || message->nlmsg_type == NLMSG_ERROR)
			GIVE_UP("RDMA netlink gives no resource counts");
		if (message->nlmsg_type == NLMSG_DONE)
			break;
		sum += sum_entries(NLMSG_DATA(message), (char *)message + message->nlmsg_len, name);
	}
	close(fd);
	return sum;
}
