/* Starts a job's program, with its standard streams and a seccomp filter that reports each exit. */
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pty.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "watch/guest/job.h"

/*
 * Makes exit_group() wait for the keeper, which can then see what the process still holds. Unlike
 * ptrace, seccomp leaves the program free to use a debugger or a leak checker.
 */
static int intercept_exits(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    SECCOMP_FILTER_FLAG_NEW_LISTENER |
				    SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
			    &(struct sock_fprog){ ARRAY_SIZE(steps), steps });
}

static int open_pipe(int *reader, int *writer)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	*reader = ends[0];
	*writer = ends[1];
	return 0;
}

static int copy_fd(int fd, int *copy)
{
	*copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return *copy < 0 ? -errno : 0;
}

static int open_terminal(const struct job *job, int *ours, int *theirs)
{
	struct termios modes;

	if (openpty(ours, theirs, NULL, NULL, &job->window) || tcgetattr(*theirs, &modes))
		return -errno;
	/* The host's terminal does the output processing, unless it is in raw mode for input. */
	if (!(job->flags & JOB_TERMINAL_IN))
		modes.c_oflag &= ~(tcflag_t)OPOST;
	return tcsetattr(*theirs, TCSANOW, &modes) ? -errno : 0;
}

static int open_streams(const struct job *job, struct job_program *program, int *theirs)
{
	int err = job->flags & JOB_TERMINAL_OUT ? open_terminal(job, &program->output, &theirs[1]) :
						  open_pipe(&program->output, &theirs[1]);

	if (!err && (job->flags & JOB_TERMINAL_IN))
		err = copy_fd(program->output, &program->input) ?: copy_fd(theirs[1], &theirs[0]);
	else if (!err)
		err = open_pipe(&theirs[0], &program->input);
	if (err)
		return err;
	return job->flags & JOB_ONE_OUTPUT ? copy_fd(theirs[1], &theirs[2]) :
					     open_pipe(&program->errors, &theirs[2]);
}

static _Noreturn void become_program(const struct job *job, const int *standard, int failure)
{
	struct names arguments = job->arguments, variables = job->variables;
	sigset_t none;

	*APPEND(arguments.at, arguments.count) = NULL;
	*APPEND(variables.at, variables.count) = NULL;
	environ = variables.at;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	umask(job->umask);
	setsid();
	for (int fd = 0; fd < 3; fd++)
		dup2(standard[fd], fd);
	if (job->flags & JOB_TERMINAL_IN)
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
	execvp(arguments.at[0], arguments.at);
	dprintf(failure, "cannot start %s in the guest: %s", arguments.at[0], strerror(errno));
	_exit(127);
}

int job_start_program(const struct job *job, struct job_program *program, struct error *error)
{
	int theirs[4] = { -1, -1, -1, -1 };

	if ((job->flags & JOB_WATCHED) && (program->exits = intercept_exits()) < 0)
		return error_set(
			error, -errno,
			"cannot follow the program's processes: %s; that takes Linux 5.19 or later with CONFIG_SECCOMP_FILTER",
			strerror(errno));

	int err = open_streams(job, program, theirs) ?: open_pipe(&program->failure, &theirs[3]);

	if (!err && (program->pid = fork()) < 0)
		err = -errno;
	if (!err && program->pid == 0)
		become_program(job, theirs, theirs[3]);
	for (size_t i = 0; i < ARRAY_SIZE(theirs); i++)
		close_indirect(&theirs[i]);
	if (err)
		return error_file(error, err, "start", job->arguments.at[0]);
	fcntl(program->input, F_SETFL, O_NONBLOCK);
	fcntl(program->output, F_SETFL, O_NONBLOCK);
	fcntl(program->errors, F_SETFL, O_NONBLOCK);
	return 0;
}
