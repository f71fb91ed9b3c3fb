#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#define QUOTED_OUTPUT 1000U

static int prepare_child(const struct spawn *spawn, pid_t parent)
{
	const int standard[] = { spawn->in, spawn->out, spawn->err };
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t none;

	/* getppid() catches a parent that died before PR_SET_PDEATHSIG took effect. */
	if (null < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent || setpgid(0, 0))
		return -1;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	for (int fd = 0; fd < 3; fd++)
		if (dup2(standard[fd] ? standard[fd] : null, fd) < 0)
			return -1;
	for (const int *fd = spawn->keep; fd && *fd; fd++)
		if (fcntl(*fd, F_SETFD, 0))
			return -1;
	for (const char *const *setting = spawn->env; setting && *setting; setting++)
		putenv(xstrdup(*setting));
	return spawn->dir ? chdir(spawn->dir) : 0;
}

pid_t process_start(const struct spawn *spawn, struct error *error)
{
	pid_t parent = getpid();
	int report[2], cause = 0;

	if (pipe2(report, O_CLOEXEC))
		return error_file(error, -errno, "start", spawn->argv[0]);

	pid_t pid = fork();

	if (pid == 0) {
		if (prepare_child(spawn, parent) == 0)
			execvp(spawn->argv[0], (char *const *)spawn->argv);
		cause = errno;
		_exit(write(report[1], &cause, sizeof(cause)) < 0 ? 126 : 127);
	}
	if (pid < 0)
		cause = errno;
	close(report[1]);
	if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof(cause))) > 0)
		process_kill(pid);
	close(report[0]);
	return cause ? error_file(error, -cause, "start", spawn->argv[0]) : pid;
}

int process_wait(pid_t pid, micros deadline)
{
	auto_close int fd = pidfd_open(pid, 0);
	int err = fd < 0 ? -errno : deadline_wait_fd(fd, POLLIN, deadline);
	int status;

	if (err)
		return err;
	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? -errno : status;
}

void process_kill(pid_t pid)
{
	kill(-pid, SIGKILL);
	kill(pid, SIGKILL);
	process_wait(pid, deadline_in(SECONDS(10)));
}

static void collect(int fd, micros deadline, struct text *output)
{
	char chunk[4096];
	ssize_t length;

	while (!deadline_passed(deadline) && deadline_wait_fd(fd, POLLIN, deadline) == 0 &&
	       (length = read(fd, chunk, sizeof(chunk))) > 0)
		text_add(output, chunk, (size_t)length);
}

int process_run(const struct spawn *spawn, micros deadline, struct text *output,
		struct error *error)
{
	struct spawn piped = *spawn;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_file(error, -errno, "start", spawn->argv[0]);
	piped.out = piped.err = ends[1];

	auto_close int reader = ends[0];
	pid_t pid = process_start(&piped, error);

	close(ends[1]);
	if (pid < 0)
		return pid;
	collect(reader, deadline, output);

	int status = process_wait(pid, deadline);

	if (status < 0) {
		process_kill(pid);
		return error_set(error, status, "%s did not finish in time", spawn->argv[0]);
	}
	if (status)
		return error_set(error, -ECHILD, "%s failed:\n%s", spawn->argv[0],
				 text_str(output) + output->length -
					 MIN(output->length, QUOTED_OUTPUT));
	return 0;
}

bool process_on_path(const char *program)
{
	auto_free char *dirs = xstrdup(getenv("PATH") ?: "/usr/bin:/bin");
	char *rest = dirs;

	for (const char *dir; (dir = strsep(&rest, ":"));) {
		auto_free char *path = path_join(*dir ? dir : ".", program);

		if (access(path, X_OK) == 0)
			return true;
	}
	return false;
}
