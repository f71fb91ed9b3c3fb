#include "host/vm/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/deadline.h"

#define MOST_SNAPSHOTS 16
#define SAVE_DEADLINE SECONDS(120)

static char *snapshot_path(uint64_t key)
{
	struct error ignored;
	auto_free char *dir = path_cache("snapshots", &ignored);

	return dir ? xasprintf("%s/%016" PRIx64, dir, key) : NULL;
}

int snapshot_open(uint64_t key)
{
	auto_free char *path = snapshot_path(key);
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return -ENOENT;
	futimens(fd, NULL);
	return fd;
}

void snapshot_remove(uint64_t key)
{
	auto_free char *path = snapshot_path(key);

	if (path)
		unlink(path);
}

static void remove_oldest(const char *dir)
{
	auto_names names = { 0 };
	auto_free char *oldest = NULL;
	time_t oldest_use = 0;

	dir_list(dir, &names);
	for (size_t i = 0; names.count >= MOST_SNAPSHOTS && i < names.count; i++) {
		auto_free char *path = path_join(dir, names.at[i]);
		struct stat status;

		if (stat(path, &status) || (oldest && status.st_mtime >= oldest_use))
			continue;
		free(oldest);
		oldest = TAKE(path);
		oldest_use = status.st_mtime;
	}
	if (oldest)
		unlink(oldest);
}

/* Sends a QMP command, with @fd unless that is negative, and reads until @awaited comes. */
static int command(int monitor, const char *json, int fd, const char *awaited)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = { 0 };
	struct iovec data = { (char *)json, strlen(json) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	micros deadline = deadline_in(SAVE_DEADLINE);
	auto_text replies = { 0 };
	char chunk[1024];

	if (fd >= 0) {
		struct cmsghdr *header = (struct cmsghdr *)control;

		*header = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
		memcpy(CMSG_DATA(header), &fd, sizeof(fd));
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
	}
	if (sendmsg(monitor, &message, MSG_NOSIGNAL) < 0)
		return -errno;
	while (!strstr(text_str(&replies), awaited)) {
		ssize_t length = deadline_wait_fd(monitor, POLLIN, deadline) ?:
					 read(monitor, chunk, sizeof(chunk));

		if (length <= 0)
			return -EIO;
		text_add(&replies, chunk, (size_t)length);
		if (strstr(replies.data, "\"error\"") || strstr(replies.data, "\"failed\""))
			return -EIO;
	}
	return 0;
}

static int migrate_into(int monitor, int fd)
{
	static const char *const preparations[] = {
		"{'execute':'qmp_capabilities'}",
		"{'execute':'migrate-set-parameters','arguments':{'max-bandwidth':100000000000}}",
		("{'execute':'migrate-set-capabilities',"
		 "'arguments':{'capabilities':[{'capability':'events','state':true}]}}"),
	};
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(preparations); i++)
		err = command(monitor, preparations[i], -1, "\"return\"");
	err = err   ?:
		      command(monitor, "{'execute':'getfd','arguments':{'fdname':'saved'}}", fd,
			      "\"return\"");
	return err   ?:
		       command(monitor, "{'execute':'migrate','arguments':{'uri':'fd:saved'}}", -1,
			       "\"completed\"");
}

int snapshot_save(const struct qemu *qemu, uint64_t key, struct error *error)
{
	auto_free char *dir = path_cache("snapshots", error);
	auto_free char *path = snapshot_path(key);

	if (!dir || !path)
		return -EIO;
	remove_oldest(dir);

	/* It gets a name only when it is whole, and vanishes by itself if we are killed. */
	auto_close int fd = open(dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	auto_free char *unnamed = xasprintf("/proc/self/fd/%d", fd);
	int err = fd < 0 ? -errno : migrate_into(qemu->monitor, fd);

	if (!err &&
	    (fdatasync(fd) || linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW)) &&
	    errno != EEXIST)
		err = -errno;
	return err ? error_file(error, err, "save a snapshot in", dir) : 0;
}
