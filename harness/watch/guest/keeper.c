/* The process above a job. It carries the streams and the journal, and ends what is left. */
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/deadline.h"
#include "watch/guest/job.h"
#include "wire/service.h"

#define TICK_MS 100
#define LONGEST_WIND_DOWN SECONDS(10)
#define STACK_DEADLINE SECONDS(1)
#define KILL_DEADLINE SECONDS(5)
/* A program that floods the keeper must not keep it from its other work. */
#define MOST_READS_AT_ONCE 1024

struct keeper {
	const struct job *job;
	struct wire *wire;
	struct job_program program;
	int stream, journal, children, repro_ask, repro_done;
	/* Frames for the host, and input that the program has not taken yet. */
	struct text outgoing, input;
	/* 0 unless the job is winding down. */
	micros wind_down_end;
	/* The guest's idle time at the last look that followed an event, and the most since one. */
	micros next_look, idle_at_event, longest_idleness;
	size_t stacks_told;
	bool had_event, uses_rdma, must_stop, has_children, parted;
};

static void put_frame(struct keeper *keeper, enum frame_kind kind, const void *bytes, size_t length)
{
	const struct frame_head head = { kind, (uint32_t)length };

	text_add(&keeper->outgoing, (const char *)&head, sizeof(head));
	if (length)
		text_add(&keeper->outgoing, bytes, length);
}

static void flush(struct keeper *keeper)
{
	if (file_write_fd(keeper->stream, keeper->outgoing.data, keeper->outgoing.length))
		agent_die("cannot write to the host");
	text_clear(&keeper->outgoing);
}

static void read_exactly(int stream, void *to, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got = read(stream, (char *)to + done, length - done);

		if (got <= 0)
			agent_die("cannot read from the host");
		done += (size_t)got;
	}
}

static micros idle_time(void)
{
	auto_text uptime = { 0 };
	struct error ignored;

	file_read("/proc/uptime", 128, &uptime, &ignored);
	return (micros)(1e6 * strtod(strchr(text_str(&uptime), ' ') ?: "", NULL));
}

static void feed_program(struct keeper *keeper)
{
	struct text *input = &keeper->input;
	ssize_t written = write(keeper->program.input, input->data, input->length);

	if (written < 0 && errno != EAGAIN)
		close_indirect(&keeper->program.input);
	if (written > 0)
		text_keep_tail(input, input->length - (size_t)written);
	if (!input->length)
		put_frame(keeper, FRAME_WANT_INPUT, NULL, 0);
}

static void hear_host(struct keeper *keeper)
{
	struct frame_head head;
	_Alignas(struct winsize) char bytes[JOB_CHUNK] = "";

	read_exactly(keeper->stream, &head, sizeof(head));
	read_exactly(keeper->stream, bytes, MIN(head.length, sizeof(bytes)));
	switch (head.kind) {
	case FRAME_INPUT:
		text_add(&keeper->input, bytes, head.length);
		if (!head.length)
			close_indirect(&keeper->program.input);
		break;
	case FRAME_WINDOW:
		ioctl(keeper->program.output, TIOCSWINSZ, bytes);
		break;
	case FRAME_CLOSE:
		close_indirect(*bytes == STDOUT_FILENO ? &keeper->program.output :
							 &keeper->program.errors);
		break;
	case FRAME_WIND_DOWN:
		keeper->wind_down_end = deadline_in(LONGEST_WIND_DOWN);
		keeper->had_event = true;
		break;
	case FRAME_REPRO_DONE:
		dprintf(keeper->repro_done, "%d\n", *bytes);
		break;
	default:
		keeper->must_stop = true;
		keeper->parted = head.kind == FRAME_BYE;
	}
}

/* False if there was nothing. */
static bool relay(struct keeper *keeper, int *fd, enum frame_kind kind)
{
	char bytes[JOB_CHUNK];
	ssize_t length = read(*fd, bytes, sizeof(bytes));

	if (length > 0)
		put_frame(keeper, kind, bytes, (size_t)length);
	else if (length == 0 || errno != EAGAIN)
		close_indirect(fd);
	return length > 0;
}

static void relay_all(struct keeper *keeper, int *fd, enum frame_kind kind)
{
	for (int i = 0; i < MOST_READS_AT_ONCE && relay(keeper, fd, kind); i++)
		;
}

static void relay_events(struct keeper *keeper)
{
	struct event event;
	ssize_t length;
	int count = 0;

	for (; count < MOST_READS_AT_ONCE &&
	       (length = recv(keeper->journal, &event, sizeof(event), 0)) > 0;
	     count++) {
		keeper->uses_rdma |=
			event.head.kind == EVENT_MADE && event.head.pid == keeper->program.pid;
		keeper->stacks_told += event.head.kind == EVENT_SIGNAL;
		put_frame(keeper, FRAME_EVENT, &event, (size_t)length);
	}
	keeper->had_event |= count > 0;
}

static void tell_holdings(struct keeper *keeper, pid_t pid, bool exiting)
{
	auto_text holdings = { 0 };

	relay_events(keeper);
	job_add_holdings(pid, exiting, &holdings);
	if (holdings.length)
		put_frame(keeper, FRAME_HOLDINGS, holdings.data, holdings.length);
}

static void see_off(struct keeper *keeper)
{
	struct seccomp_notif asked = { 0 };

	if (ioctl(keeper->program.exits, SECCOMP_IOCTL_NOTIF_RECV, &asked))
		return;
	tell_holdings(keeper, job_process_of_thread((pid_t)asked.pid), true);
	ioctl(keeper->program.exits, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ .id = asked.id,
					    .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

/*
 * The references to a task can be counted only until it is reaped, and only mean something
 * once no heir holds its objects. So this is for the program itself, when it is the last to go.
 */
static void check_task(struct keeper *keeper)
{
	siginfo_t end = { 0 };

	if (waitid(P_PID, (id_t)keeper->program.pid, &end, WEXITED | WNOHANG | WNOWAIT) ||
	    !end.si_pid)
		return;

	auto_job_processes others = job_processes_list();

	if (others.count)
		return;
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	oracles_watch(end.si_pid);
	job_report_new(keeper->wire, &(struct census){ 0 }, "task");
	oracles_watch(0);
}

static void reap(struct keeper *keeper)
{
	struct signalfd_siginfo ignored;
	int status;
	pid_t pid;

	while (read(keeper->children, &ignored, sizeof(ignored)) > 0)
		;
	if (keeper->uses_rdma)
		check_task(keeper);
	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (pid != keeper->program.pid || keeper->must_stop)
			continue;
		relay_events(keeper);
		put_frame(keeper, FRAME_STATUS, &status, sizeof(status));
	}
	keeper->has_children = pid == 0;
}

/* Waits for something to do, and does it. */
static void attend(struct keeper *keeper, int timeout_ms)
{
	struct job_program *program = &keeper->program;
	enum {
		STREAM,
		INPUT,
		OUTPUT,
		ERRORS,
		FAILURE,
		JOURNAL,
		EXITS,
		CHILDREN,
		REPRO
	};
	struct pollfd fds[] = {
		[STREAM] = { keeper->stream, POLLIN, 0 },
		[INPUT] = { keeper->input.length ? program->input : -1, POLLOUT, 0 },
		[OUTPUT] = { program->output, POLLIN, 0 },
		[ERRORS] = { program->errors, POLLIN, 0 },
		[FAILURE] = { program->failure, POLLIN, 0 },
		[JOURNAL] = { keeper->journal, POLLIN, 0 },
		[EXITS] = { program->exits, POLLIN, 0 },
		[CHILDREN] = { keeper->children, POLLIN, 0 },
		[REPRO] = { keeper->repro_ask, POLLIN, 0 },
	};

	flush(keeper);
	poll(fds, ARRAY_SIZE(fds), timeout_ms);
	keeper->wire->heartbeat++;
	if (fds[EXITS].revents & POLLIN)
		see_off(keeper);
	if (fds[INPUT].revents)
		feed_program(keeper);
	if (fds[OUTPUT].revents)
		relay(keeper, &program->output, FRAME_STDOUT);
	if (fds[ERRORS].revents)
		relay(keeper, &program->errors, FRAME_STDERR);
	if (fds[FAILURE].revents)
		relay(keeper, &program->failure, FRAME_FAILED);
	if (fds[JOURNAL].revents)
		relay_events(keeper);
	if (fds[CHILDREN].revents)
		reap(keeper);
	if (fds[REPRO].revents)
		relay(keeper, &keeper->repro_ask, FRAME_REPRO);
	if (fds[STREAM].revents)
		hear_host(keeper);
}

/* Idle time rather than the clock, so that a slow host does not make a busy job look quiet. */
static bool is_quiet(struct keeper *keeper)
{
	if (!deadline_passed(keeper->next_look))
		return false;

	micros idle = idle_time();

	if (keeper->had_event)
		keeper->idle_at_event = idle;
	keeper->had_event = false;
	keeper->next_look = deadline_in(MILLISECONDS(TICK_MS));
	keeper->longest_idleness = MAX(keeper->longest_idleness, idle - keeper->idle_at_event);
	return idle - keeper->idle_at_event >= keeper->job->quiet_span;
}

static bool is_over(struct keeper *keeper)
{
	if (!keeper->has_children || keeper->must_stop)
		return true;
	if (keeper->wind_down_end)
		return deadline_passed(keeper->wind_down_end) || is_quiet(keeper);
	if (!is_quiet(keeper) || !(keeper->job->flags & JOB_STOP_IF_QUIET))
		return false;
	put_frame(keeper, FRAME_QUIET, NULL, 0);
	return true;
}

/* A watched process answers with its stack and then stands still. Any other dies of it. */
static void question_survivors(struct keeper *keeper)
{
	auto_job_processes processes = job_processes_list();
	micros deadline = deadline_in(STACK_DEADLINE);

	for (size_t i = 0; i < processes.count; i++)
		tell_holdings(keeper, processes.at[i], false);
	keeper->stacks_told = 0;
	for (size_t i = 0; i < processes.count; i++)
		tgkill(processes.at[i], processes.at[i], SIGNAL_TELL_STACK);
	while (keeper->stacks_told < processes.count && !deadline_passed(deadline))
		attend(keeper, deadline_poll_ms(deadline));
}

/* The first line of the stack that is in a module: "[<0>] name+0x1/0x2 [module]". */
static void tell_stuck(struct keeper *keeper, pid_t pid)
{
	auto_free char *path = xasprintf("/proc/%d/stack", pid);
	auto_text stack = { 0 };
	struct error ignored;
	const char *name = "";

	file_read(path, 1 << 16, &stack, &ignored);
	for (char *rest = stack.data, *line; !*name && (line = strsep(&rest, "\n"));)
		if (ends_with(line, "]") && strchr(line, ' '))
			name = strchr(line, ' ') + 1;
	put_frame(keeper, FRAME_STUCK, name, strcspn(name, "+."));
}

static void kill_survivors(struct keeper *keeper)
{
	for (micros deadline = deadline_in(KILL_DEADLINE); keeper->has_children;
	     attend(keeper, TICK_MS)) {
		auto_job_processes processes = job_processes_list();

		for (size_t i = 0; i < processes.count; i++)
			kill(processes.at[i], SIGKILL);
		if (deadline_passed(deadline)) {
			tell_stuck(keeper, processes.count ? processes.at[0] : 0);
			return;
		}
	}
}

static int open_channels(struct keeper *keeper, struct error *error)
{
	const struct sockaddr_un address = { AF_UNIX, JOURNAL_SOCKET };
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigprocmask(SIG_BLOCK, &wanted, NULL);
	keeper->children = signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC);
	keeper->journal = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (keeper->children < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) ||
	    bind(keeper->journal, (const struct sockaddr *)&address, sizeof(address)))
		return error_file(error, -errno, "listen at", JOURNAL_SOCKET);
	/* These exist only with JOB_WITH_REPRO. */
	keeper->repro_ask = open(JOB_REPRO_ASK, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	keeper->repro_done = open(JOB_REPRO_DONE, O_RDWR | O_CLOEXEC);
	return 0;
}

static void run_job(struct keeper *keeper)
{
	/* While it looks at one process, the others stand still. */
	sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 });
	keeper->has_children = keeper->had_event = true;
	put_frame(keeper, FRAME_WANT_INPUT, NULL, 0);
	while (!is_over(keeper))
		attend(keeper, TICK_MS);
	keeper->must_stop = true;
	if (keeper->has_children && (keeper->job->flags & JOB_WATCHED))
		question_survivors(keeper);
	kill_survivors(keeper);
	relay_events(keeper);
	relay_all(keeper, &keeper->program.output, FRAME_STDOUT);
	relay_all(keeper, &keeper->program.errors, FRAME_STDERR);
	if (keeper->job->writable.count)
		sync();
}

void job_keep(const struct job *job, struct wire *wire, int stream)
{
	struct keeper keeper = { job, wire, { 0, -1, -1, -1, -1, -1 }, .stream = stream };
	struct error error;

	if (job_enter_root(job, &error) || open_channels(&keeper, &error) ||
	    job_start_program(job, &keeper.program, &error))
		put_frame(&keeper, FRAME_FAILED, error.text, strlen(error.text));
	else
		run_job(&keeper);
	put_frame(&keeper, FRAME_ENDED, &keeper.longest_idleness, sizeof(keeper.longest_idleness));
	flush(&keeper);
	while (!keeper.parted)
		hear_host(&keeper);
	/* The usual way out would wait for this very process to see it off. */
	for (;;)
		syscall(SYS_exit, 0);
}
