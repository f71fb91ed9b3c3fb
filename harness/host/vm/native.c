#include "host/vm/native.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/process.h"

#define TURN_DEADLINE SECONDS(600)

static bool is_agent(int pid)
{
	auto_free char *path = xasprintf("/proc/%d/comm", pid);
	auto_text name = { 0 };

	return !file_read_plain(path, PATH_MAX, &name) &&
	       streq(text_str(&name), AGENT_PROGRAM "\n");
}

/* A process that has an RDMA device open, or 0. Agents do not count, since they take turns. */
static int other_user(void)
{
	glob_t fds = { 0 };
	int user = 0;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &fds);
	for (size_t i = 0; i < fds.gl_pathc && !user; i++) {
		int pid = (int)strtol(fds.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		char target[64] = "";

		if (readlink(fds.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
		    starts_with(target, "/dev/infiniband/") && !is_agent(pid))
			user = pid;
	}
	globfree(&fds);
	return user;
}

int native_check(const char *driver, struct error *error)
{
	auto_free char *module =
		xasprintf("/sys/module/%s", streq(driver, "rxe") ? "rdma_rxe" : driver);
	auto_names devices = { 0 };

	dir_list(DEVICES_DIR, &devices);
	if (!devices.count || !dir_exists(module))
		return error_set(
			error, -ENODEV,
			"this machine has no %s device; add one with 'rdma link add %s0 type %s netdev INTERFACE', or leave out --native",
			driver, driver, driver);
	if (access("/proc/kcore", R_OK))
		return error_set(error, -EPERM, "--native needs root, to read /proc/kcore");

	int user = other_user();

	if (user)
		return error_set(
			error, -EBUSY,
			"process %d uses RDMA too, and its objects would look like leaks; end it, or leave out --native",
			user);
	return 0;
}

static char *library_path(const struct image *image)
{
	struct text path = { 0 };

	text_puts(&path, "LD_LIBRARY_PATH");
	for (size_t i = 0; i < image->libraries.count; i++) {
		auto_free char *copy = xstrdup(image->libraries.at[i]);

		text_printf(&path, "%c%s", i ? ':' : '=', dirname(copy));
	}
	return path.data;
}

int native_start(struct qemu *qemu, const struct qemu_plan *plan, const struct image *image,
		 struct error *error)
{
	auto_free char *settings = xstrdup(plan->environment);
	auto_names env = { 0 };
	struct far_ends far;
	int err = qemu_open_channels(qemu, &far, error);

	if (err)
		return err;
	for (char *rest = settings, *setting; (setting = strsep(&rest, " "));)
		names_add(&env, setting);
	*APPEND(env.at, env.count) = library_path(image);
	*APPEND(env.at, env.count) = xasprintf(NATIVE_VARIABLE "=%d %d", far.memory, far.bell);
	*APPEND(env.at, env.count) = NULL;
	return qemu_spawn(qemu,
			  &(struct spawn){ .argv = (const char *const[]){ image->agent, NULL },
					   .env = (const char *const *)env.at,
					   .err = far.console,
					   .keep = (const int[]){ far.memory, far.bell, 0 } },
			  &far, error);
}

static void do_nothing(int signal_number MAYBE_UNUSED)
{
}

int native_take_turn(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	const struct itimerspec each_second = { { 1, 0 }, { 1, 0 } };
	int fd = open(DEVICES_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	micros deadline = deadline_in(TURN_DEADLINE);
	timer_t timer;

	if (!flock(fd, LOCK_EX | LOCK_NB) || timer_create(CLOCK_MONOTONIC, &event, &timer))
		return fd;
	/* flock() has no time limit of its own. */
	sigaction(SIGRTMIN, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	timer_settime(timer, 0, &each_second, NULL);
	while (flock(fd, LOCK_EX) && errno == EINTR) {
		if (!deadline_passed(deadline))
			continue;
		notice("another rxefuzz keeps this machine's devices to itself; is it stopped?");
		_exit(125);
	}
	timer_delete(timer);
	return fd;
}
