/* The channels to QEMU, or to the agent under --native, and the life of that process. */
#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/vm/qemu.h"

#define QUOTED_OUTPUT 800U

static const struct qemu no_qemu = {
	.bell = -1, .console = -1, .monitor = -1, .stream = -1, .output = -1
};

static int open_channels(struct qemu *qemu, struct far_ends *far)
{
	int *pairs[][2] = {
		{ &qemu->bell, &far->bell },
		{ &qemu->console, &far->console },
		{ &qemu->monitor, &far->monitor },
		{ &qemu->stream, &far->stream },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		int ends[2];

		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
			return -errno;
		*pairs[i][0] = ends[0];
		*pairs[i][1] = ends[1];
	}
	qemu->output = memfd_create("output", MFD_CLOEXEC);
	far->memory = memfd_create("wire", MFD_CLOEXEC);
	if (qemu->output < 0 || far->memory < 0 || ftruncate(far->memory, WIRE_SIZE))
		return -errno;

	struct wire *wire =
		mmap(NULL, WIRE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, far->memory, 0);

	qemu->wire = wire == MAP_FAILED ? NULL : wire;
	return qemu->wire ? 0 : -ENOMEM;
}

static void close_far_ends(struct far_ends *far)
{
	close_indirect(&far->bell);
	close_indirect(&far->console);
	close_indirect(&far->monitor);
	close_indirect(&far->stream);
	close_indirect(&far->memory);
}

int qemu_open_channels(struct qemu *qemu, struct far_ends *far, struct error *error)
{
	*qemu = no_qemu;
	*far = (struct far_ends){ -1, -1, -1, -1, -1 };

	int err = open_channels(qemu, far);

	if (!err)
		return 0;
	close_far_ends(far);
	qemu_stop(qemu);
	return error_file(error, err, "make the channels to", "the guest");
}

int qemu_spawn(struct qemu *qemu, const struct spawn *spawn, struct far_ends *far,
	       struct error *error)
{
	pid_t pid = process_start(spawn, error);

	qemu->pid = MAX(pid, 0);
	pause_begin(&qemu->pause, pause_sample(qemu->pid));
	close_far_ends(far);
	if (pid < 0)
		qemu_stop(qemu);
	return MIN(pid, 0);
}

char *qemu_output(const struct qemu *qemu)
{
	auto_free char *path = xasprintf("/proc/self/fd/%d", qemu->output);
	auto_text output = { 0 };
	struct error ignored;

	file_read(path, 1 << 20, &output, &ignored);
	text_keep_tail(&output, QUOTED_OUTPUT);
	return xasprintf("%.*s", (int)output.length - ends_with(text_str(&output), "\n"),
			 text_str(&output));
}

bool qemu_was_killed(const struct qemu *qemu)
{
	auto_close int fd = pidfd_open(qemu->pid, 0);
	siginfo_t end = { 0 };

	/* While its channels are open, QEMU is not about to end. */
	if (deadline_wait_fd(qemu->console, POLLRDHUP, deadline_in(MILLISECONDS(100))))
		return false;
	return fd >= 0 && !deadline_wait_fd(fd, POLLIN, deadline_in(SECONDS(5))) &&
	       !waitid(P_PID, (id_t)qemu->pid, &end, WEXITED | WNOWAIT) &&
	       end.si_code == CLD_KILLED && end.si_status == SIGKILL;
}

micros qemu_tick(struct qemu *qemu)
{
	return pause_tick(&qemu->pause, pause_sample(qemu->pid));
}

void qemu_stop(struct qemu *qemu)
{
	if (qemu->pid)
		process_kill(qemu->pid);
	if (qemu->wire)
		munmap(qemu->wire, WIRE_SIZE);
	close_indirect(&qemu->bell);
	close_indirect(&qemu->console);
	close_indirect(&qemu->monitor);
	close_indirect(&qemu->stream);
	close_indirect(&qemu->output);
	*qemu = no_qemu;
}
