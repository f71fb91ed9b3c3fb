#include "guest/exec/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "guest/exec/pace.h"
#include "guest/oracle/kmem.h"
#include "guest/oracle/oracle.h"
#include "guest/world/idle.h"
#include "inject/layer.h"
#include "inject/stack.h"
#include "wire/service.h"

/* Hundreds of times what the slowest call takes under emulation. */
#define STEP_DEADLINE_MS 5000U
/* For a hang that is only a candidate, and will be confirmed with the longer deadline. */
#define QUICK_STEP_DEADLINE_MS 2000U
/* For an op that has hung before: most likely it is the same bug again. */
#define REPEAT_STEP_DEADLINE_MS 250U
#define KILL_DEADLINE SECONDS(1)
#define TICK_MS 125U
/* Makes a child write its stack to the report. */
#define SIGNAL_WHERE SIGUSR2

static struct report_head *own_head;

static void tell_stack(int signal_number)
{
	stack_describe(own_head->stack, sizeof(own_head->stack));
	raise(signal_number);
}

static void report_crashes(struct wire *wire)
{
	static const int fatal[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGNAL_WHERE };
	static char spare_stack[64 << 10];
	const struct sigaction action = {
		.sa_handler = tell_stack,
		.sa_flags = (int)(SA_ONSTACK | SA_RESETHAND),
	};

	own_head = &wire->report.head;
	sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		sigaction(fatal[i], &action, NULL);
}

bool child_fork(struct child *child, struct wire *wire)
{
	int ends[2];

	child_reap();

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || (child->pid = fork()) < 0)
		agent_die("cannot start an executor: %s", strerror(errno));
	close(ends[child->pid ? 1 : 0]);
	child->channel = ends[child->pid ? 0 : 1];
	setpgid(child->pid, child->pid);
	if (child->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		oracles_watch(getpid());
		report_crashes(wire);
		return true;
	}
	child->exit_fd = pidfd_open(child->pid, 0);
	return false;
}

static void forget_child(struct child *child)
{
	/* This also ends the processes that the child started. */
	kill(-child->pid, SIGKILL);
	close(child->channel);
	close(child->exit_fd);
	child->pid = 0;
}

/* Reads the kernel stack of a thread of @pid, preferring one that is inside a module. */
static void read_kernel_stack(pid_t pid, char *text, size_t size)
{
	auto_free char *path = xasprintf("/proc/%d/task", pid);
	auto_names threads = { 0 };
	auto_text lines = { 0 };
	struct error ignored;

	dir_list(path, &threads);
	for (size_t i = 0; i < threads.count && !strstr(text_str(&lines), "]\n"); i++) {
		auto_free char *stack = xasprintf("%s/%s/stack", path, threads.at[i]);

		text_clear(&lines);
		file_read(stack, 1 << 16, &lines, &ignored);
	}
	stack_from_kernel(text_str(&lines), text, size);
}

static bool has_hung_before(const struct wire *wire)
{
	int32_t op = wire->report.head.at_op;

	return (wire->request.flags & REQUEST_QUICK) && op != NO_CALL &&
	       wire->request.hanging.has[op % MOST_OPS];
}

static bool can_be_killed(const struct child *child, const struct wire *wire)
{
	bool is_repeat = has_hung_before(wire);

	kill(child->pid, SIGNAL_WHERE);
	if (process_wait(child->pid, deadline_in(KILL_DEADLINE / (is_repeat ? 10 : 4))) >= 0)
		return true;
	kill(child->pid, SIGKILL);
	return process_wait(child->pid, deadline_in(KILL_DEADLINE / (is_repeat ? 6 : 1))) >= 0;
}

static void end_hung_child(struct child *child, struct wire *wire)
{
	struct report_head *head = &wire->report.head;
	char kernel_stack[STACK_TEXT];

	read_kernel_stack(child->pid, kernel_stack, sizeof(kernel_stack));
	head->ending = ENDING_HANG;

	/* No library is to blame for such a call, even if its stall happens to end just now. */
	bool is_kernels =
		head->at_op != NO_CALL && op_starts_kernel_user(op_at((size_t)head->at_op));

	if (can_be_killed(child, wire) && !is_kernels)
		return;
	head->ending = ENDING_STUCK;
	head->spoiled = true;
	SET_TEXT(head->stack, "%s", kernel_stack);
}

/* The child is left unreaped for now, so that the oracles can see what still refers to it. */
static void note_exit(const struct child *child, struct report_head *head)
{
	siginfo_t end = { 0 };

	waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOWAIT);
	oracles_watch(child->pid);
	if (end.si_code != CLD_EXITED || head->ending == ENDING_NONE) {
		head->ending = ENDING_CRASH;
		head->signal = end.si_code == CLD_EXITED ? 0 : end.si_status;
	}
}

void child_reap(void)
{
	if (oracles_watched())
		waitpid(oracles_watched(), NULL, 0);
	oracles_watch(0);
}

/* A busy guest may just be slow, above all with KASAN, so a busy tick counts for less. */
static uint32_t weigh_tick(micros *idle)
{
	micros before = *idle;

	*idle = idle_total();
	if (before >= 0 && *idle - before > MILLISECONDS(TICK_MS) / 2)
		return TICK_MS;

	/* A slow guest gets longer. A fast one gets no less, since the kernel's timers are no
	 * faster. */
	uint32_t slowness = (uint32_t)pace_scale(1) * (kmem_works() ? 16 : 3);

	return MAX(TICK_MS / slowness, 1);
}

static uint64_t progress(const struct wire *wire)
{
	return (uint64_t)wire->turns.count << 32 | wire->report.head.steps;
}

static uint32_t allowed_ms(const struct wire *wire)
{
	return wire->report.head.step_wait_ms + (has_hung_before(wire) ? REPEAT_STEP_DEADLINE_MS :
						 wire->request.flags & REQUEST_QUICK ?
									 QUICK_STEP_DEADLINE_MS :
									 STEP_DEADLINE_MS);
}

/* The child may move on at any moment, and its next step must not inherit the wait of this one. */
static bool has_overrun(const struct wire *wire, uint64_t step, uint32_t waited_ms)
{
	uint32_t allowed = allowed_ms(wire);

	atomic_signal_fence(memory_order_seq_cst);
	return waited_ms >= allowed && progress(wire) == step;
}

bool child_await(struct child *child, struct wire *wire)
{
	struct pollfd events[] = { { child->channel, POLLIN, 0 }, { child->exit_fd, POLLIN, 0 } };
	struct report_head *head = &wire->report.head;
	uint64_t seen = progress(wire);
	uint32_t waited_ms = 0;
	micros idle = -1;
	char byte;

	/* Counting ticks rather than time keeps a paused host from looking like a hang. */
	while (!events[1].revents) {
		if (has_overrun(wire, seen, waited_ms)) {
			/* A sticky fault is lifted, and the deadline restarts once. */
			if (!layers_lift_faults())
				break;
			waited_ms = 0;
		}

		bool ticked = poll(events, ARRAY_SIZE(events), TICK_MS) == 0;
		uint64_t now = progress(wire);

		if (now != seen || wire->turns.executor_waits) {
			waited_ms = 0;
		} else if (ticked) {
			waited_ms += weigh_tick(&idle);
			head->slow_call = head->at_call;
		}
		seen = now;
		wire->heartbeat++;
		if (events[0].revents && read(child->channel, &byte, 1) == 1)
			return true;
		if (events[0].revents)
			events[0].fd = -1;
	}
	if (events[1].revents && wire->turns.executor_waits)
		oracles_watch(child->pid);
	else if (events[1].revents)
		note_exit(child, head);
	else
		end_hung_child(child, wire);
	forget_child(child);
	return false;
}

void child_dismiss(struct child *child)
{
	if (!child->pid)
		return;
	process_kill(child->pid);
	forget_child(child);
}
