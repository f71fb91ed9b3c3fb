/* Runs a compiled reproducer, and only watches: no oracle and no fault layer takes part. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "wire/program.h"
#include "wire/service.h"

#define TICKS_A_SECOND 4

static void store_executable(const struct request *request, const char *path)
{
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0755);

	if (fd < 0 || file_write_fd(fd, request->bytes, MIN(request->count, WIRE_BYTES_SIZE)))
		agent_die("cannot store the program: %s", strerror(errno));
}

static void copy_output(int fd, struct program_reply *reply)
{
	off_t room = sizeof(reply->output) - 1, size = lseek(fd, 0, SEEK_END);
	ssize_t length = pread(fd, reply->output, (size_t)room, MAX(size - room, 0));

	reply->output[MAX(length, 0)] = '\0';
}

static void serve(struct wire *wire)
{
	char dir[] = "/tmp/rxefuzz-XXXXXX";
	auto_free char *path = xasprintf("%s/repro", mkdtemp(dir) ?: "/nonexistent");
	auto_close int output = open(dir, O_TMPFILE | O_RDWR | O_APPEND | O_CLOEXEC, 0600);
	const char *const argv[] = { path, NULL };
	struct error error;

	store_executable(&wire->request, path);
	memset(wire->request.bytes, 0, offsetof(struct program_reply, output) + 1);
	wire->request.count = 0;

	struct program_reply *reply = program_reply(wire);
	pid_t pid = process_start(&(struct spawn){ .argv = argv, .out = output, .err = output },
				  &error);

	if (pid < 0)
		agent_die("%s", error.text);
	for (uint32_t tick = 0; !reply->has_ended && tick < wire->request.seconds * TICKS_A_SECOND;
	     tick++) {
		reply->wait_status = process_wait(pid, deadline_in(SECONDS(1) / TICKS_A_SECOND));
		reply->has_ended = reply->wait_status >= 0;
		copy_output(output, reply);
		wire->heartbeat++;
	}
	dir_remove(dir);
}

SERVICE(reproducer, .serve = serve);
