#include "host/vm/qmp.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define ANSWER_DEADLINE SECONDS(20)

struct reader {
	struct qemu *qemu;
	micros deadline;
};

/* One byte at a time, so that the parser takes nothing of the next message. */
static size_t read_byte(void *buffer, size_t room MAYBE_UNUSED, void *argument)
{
	const struct reader *reader = argument;
	int monitor = reader->qemu->monitor;

	return !deadline_wait_fd(monitor, POLLIN, reader->deadline) &&
	       read(monitor, buffer, 1) == 1;
}

static int send_with_fd(int socket, char *text, int fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = { 0 };
	struct iovec data = { text, strlen(text) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };

	if (fd >= 0) {
		struct cmsghdr *header = (struct cmsghdr *)control;

		header->cmsg_len = CMSG_LEN(sizeof(fd));
		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(header), &fd, sizeof(fd));
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/* Skips the greeting and any events. NULL if QEMU has ended or does not answer. */
static json_t *read_answer(struct qemu *qemu)
{
	struct reader reader = { qemu, deadline_in(ANSWER_DEADLINE) };

	for (;;) {
		json_t *message =
			json_load_callback(read_byte, &reader, JSON_DISABLE_EOF_CHECK, NULL);

		if (!message || json_object_get(message, "return") ||
		    json_object_get(message, "error"))
			return message;
		json_decref(message);
	}
}

static int exchange(struct qemu *qemu, const char *command, json_t *arguments, int fd,
		    json_t **result, struct error *error)
{
	json_auto_t *request = json_pack("{s:s, s:O*}", "execute", command, "arguments", arguments);
	auto_free char *text = json_dumps(request, JSON_COMPACT);
	json_auto_t *answer = send_with_fd(qemu->monitor, text, fd) ? NULL : read_answer(qemu);
	const char *refusal;

	if (!answer) {
		auto_free char *words = qemu_output(qemu);

		return error_set(error, -EPIPE, "QEMU does not answer%s%s", *words ? ": " : "",
				 words);
	}
	if (json_unpack(answer, "{s:{s:s}}", "error", "desc", &refusal) == 0)
		return error_set(error, -EIO, "QEMU refuses '%s': %s", command, refusal);
	if (result)
		*result = json_incref(json_object_get(answer, "return"));
	return 0;
}

/* QEMU takes no other command before this one. */
static int negotiate(struct qemu *qemu, struct error *error)
{
	if (qemu->negotiated)
		return 0;
	qemu->negotiated = true;
	return exchange(qemu, "qmp_capabilities", NULL, -1, NULL, error);
}

int qmp_execute(struct qemu *qemu, const char *command, json_t *arguments, json_t **result,
		struct error *error)
{
	json_auto_t *owned = arguments;

	return negotiate(qemu, error) ?: exchange(qemu, command, owned, -1, result, error);
}

int qmp_pass_fd(struct qemu *qemu, const char *name, int fd, struct error *error)
{
	json_auto_t *arguments = json_pack("{s:s}", "fdname", name);

	return negotiate(qemu, error) ?: exchange(qemu, "getfd", arguments, fd, NULL, error);
}
