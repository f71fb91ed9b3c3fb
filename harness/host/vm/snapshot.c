#include "host/vm/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/vm/qmp.h"

#define MOST_SNAPSHOTS 16
#define TRANSFER_DEADLINE SECONDS(120)
#define PIPE_SIZE (1 << 20)

static char *path_in(const char *dir, uint64_t key)
{
	return xasprintf("%s/%016" PRIx64, dir, key);
}

static char *snapshot_path(uint64_t key)
{
	struct error ignored;
	auto_free char *dir = path_cache("snapshots", &ignored);

	return dir ? path_in(dir, key) : NULL;
}

/* A snapshot goes through a pipe, because QEMU 11 takes no descriptor of a plain file. */
static int open_pipe(int *reader, int *writer)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	*reader = ends[0];
	*writer = ends[1];
	fcntl(*writer, F_SETPIPE_SZ, PIPE_SIZE);
	return 0;
}

/* Copies to the end of @from. @pipe is whichever of the two leads to QEMU. */
static int transfer(struct qemu *qemu, int from, int to, struct pollfd pipe)
{
	for (micros waited = 0; waited < TRANSFER_DEADLINE; waited += qemu_tick(qemu)) {
		if (poll(&pipe, 1, PAUSE_TICK_MS) <= 0)
			continue;

		ssize_t length = splice(from, NULL, to, NULL, PIPE_SIZE, SPLICE_F_NONBLOCK);

		if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
			return length ? -errno : 0;
	}
	return -ETIMEDOUT;
}

int snapshot_resume(struct qemu *qemu, const struct qemu_plan *plan, uint64_t key,
		    struct error *error)
{
	auto_free char *path = snapshot_path(key);
	auto_close int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	auto_close int reader = -1;
	auto_close int writer = -1;

	if (file < 0 || open_pipe(&reader, &writer))
		return error_set(error, -ENOENT, "cannot open the snapshot: %s", strerror(errno));
	/* Its time says when it was last used. */
	futimens(file, NULL);

	int err = qemu_start(qemu, plan, reader, true, error);

	close_indirect(&reader);
	/* A failed transfer shows as a guest that does not answer. */
	if (!err)
		transfer(qemu, file, writer, (struct pollfd){ writer, POLLOUT, 0 });
	return err;
}

void snapshot_remove(uint64_t key)
{
	auto_free char *path = snapshot_path(key);

	if (path)
		unlink(path);
}

/* QEMU closes the pipe a moment before it knows the outcome. */
static int await_outcome(struct qemu *qemu, struct error *error)
{
	for (micros waited = 0; waited < TRANSFER_DEADLINE; waited += qemu_tick(qemu)) {
		json_auto_t *state = NULL;
		const char *status = "", *cause = "it gives no reason";
		int err = qmp_execute(qemu, "query-migrate", NULL, &state, error);

		json_unpack(state, "{s?s, s?s}", "status", &status, "error-desc", &cause);
		if (err || streq(status, "completed"))
			return err;
		if (streq(status, "failed") || streq(status, "cancelled"))
			return error_set(error, -EIO, "QEMU failed: %s", cause);
	}
	return error_set(error, -ETIMEDOUT, "QEMU does not finish");
}

static int migrate_into(struct qemu *qemu, int file, struct error *error)
{
	auto_close int reader = -1;
	auto_close int writer = -1;
	int err = open_pipe(&reader, &writer);

	if (err)
		return error_file(error, err, "make", "a pipe");
	err = qmp_pass_fd(qemu, "snapshot", writer, error);
	close_indirect(&writer);
	if (!err)
		err = qmp_execute(qemu, "migrate-set-parameters",
				  json_pack("{s:I}", "max-bandwidth", (json_int_t)1 << 40), NULL,
				  error);
	if (!err)
		err = qmp_execute(qemu, "migrate", json_pack("{s:s}", "uri", "fd:snapshot"), NULL,
				  error);
	if (err)
		return err;
	err = transfer(qemu, reader, file, (struct pollfd){ reader, POLLIN, 0 });
	return err ? error_file(error, err, "write", "it") : await_outcome(qemu, error);
}

static int save_in(const char *dir, struct qemu *qemu, uint64_t key, struct error *error)
{
	/* The file gets a name only when it is whole, and vanishes by itself if we are killed. */
	auto_close int file = open(dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	if (file < 0)
		return error_file(error, -errno, "create", "it");

	auto_free char *unnamed = xasprintf("/proc/self/fd/%d", file);
	auto_free char *path = path_in(dir, key);
	int err = migrate_into(qemu, file, error);

	if (!err &&
	    (fdatasync(file) || linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW)) &&
	    errno != EEXIST)
		return error_file(error, -errno, "write", "it");
	return err;
}

int snapshot_save(struct qemu *qemu, uint64_t key, struct error *error)
{
	auto_free char *dir = path_cache("snapshots", error);

	if (!dir)
		return error_set(error, -EIO, "no snapshot was saved: %s", error->text);
	dir_keep_newest(dir, MOST_SNAPSHOTS - 1);

	int err = save_in(dir, qemu, key, error);

	return err ? error_set(error, err, "no snapshot was saved in %s: %s", dir, error->text) : 0;
}
