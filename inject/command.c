#include "inject/command.h"

#include <errno.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_cm.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <unistd.h>

/* The method that destroys an object of each type. */
static const struct {
	uint16_t object, method;
} destroying_methods[] = {
	{ UVERBS_OBJECT_PD, UVERBS_METHOD_PD_DESTROY },
	{ UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_DESTROY },
	{ UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY },
	{ UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_DESTROY },
	{ UVERBS_OBJECT_AH, UVERBS_METHOD_AH_DESTROY },
	{ UVERBS_OBJECT_MR, UVERBS_METHOD_MR_DESTROY },
	{ UVERBS_OBJECT_MW, UVERBS_METHOD_MW_DESTROY },
};

static _Atomic uint32_t busy, verbs, cm;

/* The older commands, which come by write() or wrapped in an ioctl. */
static bool is_verbs_release(uint64_t number)
{
	switch (number) {
	case IB_USER_VERBS_CMD_DEALLOC_PD:
	case IB_USER_VERBS_CMD_DESTROY_AH:
	case IB_USER_VERBS_CMD_DEREG_MR:
	case IB_USER_VERBS_CMD_DEALLOC_MW:
	case IB_USER_VERBS_CMD_DESTROY_CQ:
	case IB_USER_VERBS_CMD_DESTROY_QP:
	case IB_USER_VERBS_CMD_DETACH_MCAST:
	case IB_USER_VERBS_CMD_DESTROY_SRQ:
		return true;
	default:
		return false;
	}
}

static bool wraps_release(const struct ib_uverbs_ioctl_hdr *header)
{
	if (header->object_id != UVERBS_OBJECT_DEVICE ||
	    header->method_id != UVERBS_METHOD_INVOKE_WRITE)
		return false;
	for (size_t i = 0; i < header->num_attrs; i++)
		if (header->attrs[i].attr_id == UVERBS_ATTR_WRITE_CMD)
			return is_verbs_release(header->attrs[i].data);
	return false;
}

enum command command_of_ioctl(unsigned long request, const void *argument)
{
	const struct ib_uverbs_ioctl_hdr *header = argument;

	if (request != RDMA_VERBS_IOCTL)
		return COMMAND_OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(destroying_methods); i++)
		if (header->object_id == destroying_methods[i].object &&
		    header->method_id == destroying_methods[i].method)
			return COMMAND_VERBS_RELEASE;
	return wraps_release(header) ? COMMAND_VERBS_RELEASE : COMMAND_OTHER;
}

static bool is_device(int fd, const char *device)
{
	char path[32], target[64] = "";
	int saved = errno;

	SET_TEXT(path, "/proc/self/fd/%d", fd);

	bool matches =
		readlink(path, target, sizeof(target) - 1) > 0 && starts_with(target, device);

	errno = saved;
	return matches;
}

enum command command_of_write(int fd, const void *bytes, size_t size)
{
	uint32_t number;

	if (size < sizeof(number))
		return COMMAND_OTHER;
	memcpy(&number, bytes, sizeof(number));
	if ((number == RDMA_USER_CM_CMD_DESTROY_ID || number == RDMA_USER_CM_CMD_LEAVE_MCAST) &&
	    is_device(fd, "/dev/infiniband/rdma_cm"))
		return COMMAND_CM_RELEASE;
	if (is_verbs_release(number) && is_device(fd, "/dev/infiniband/uverbs"))
		return COMMAND_VERBS_RELEASE;
	return COMMAND_OTHER;
}

void command_note_failure(enum command command, int error)
{
	/* After these two errors libibverbs sends the command again in an older form. */
	if (command == COMMAND_OTHER || error == ENOTTY || error == EPROTONOSUPPORT)
		return;
	if (error == EBUSY)
		busy++;
	else if (command == COMMAND_CM_RELEASE)
		cm++;
	else
		verbs++;
}

struct refusals command_refusals(void)
{
	return (struct refusals){ busy, verbs, cm };
}
