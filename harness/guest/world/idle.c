#include "guest/world/idle.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/file.h"
#include "guest/world/native.h"
#include "guest/world/schedule.h"

/* For a guest in which something spins. */
#define LONGEST_IDLE_WAIT MILLISECONDS(100)

static int load_fd = -1, uptime_fd = -1;
static _Atomic int waiters;

/* A child has none of its parent's other threads. */
static void forget_waiters(void)
{
	waiters = 0;
}

int idle_start(void)
{
	/* With this on, a task that has gone to sleep may still be counted as running. */
	if (!world_is_native())
		file_set("/sys/kernel/debug/sched/features", "NO_DELAY_DEQUEUE");
	pthread_atfork(NULL, NULL, forget_waiters);
	load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	uptime_fd = open("/proc/uptime", O_RDONLY | O_CLOEXEC);
	return load_fd < 0 ? -errno : 0;
}

micros idle_total(void)
{
	char line[64] = "", *point;

	if (pread(uptime_fd, line, sizeof(line) - 1, 0) <= 0)
		return 0;

	micros whole = SECONDS(strtol(strchrnul(line, ' '), &point, 10));

	return whole + MILLISECONDS(10 * strtol(point + (*point == '.'), NULL, 10));
}

static int running_tasks(void)
{
	char line[96] = "";

	if (pread(load_fd, line, sizeof(line) - 1, 0) <= 0)
		return 0;

	const char *field = memrchr(line, ' ', strcspn(line, "/"));

	return field ? (int)strtol(field, NULL, 10) : 0;
}

bool idle_others_are_running(void)
{
	return running_tasks() > 1;
}

static void wait_at_most(micros span)
{
	if (!idle_others_are_running())
		return;

	/* Threads that wait here would keep each other waiting, so the first overlooks the rest. */
	bool is_first = !waiters++;
	micros deadline = deadline_in(span);
	int policy = sched_getscheduler(0);
	/* A real-time task yields only to its equals. */
	bool real_time = (policy & ~SCHED_RESET_ON_FORK) == SCHED_FIFO;

	if (real_time)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	do
		sched_yield();
	while (running_tasks() > (is_first ? waiters : 1) && !deadline_passed(deadline));
	waiters--;
	if (real_time)
		sched_setscheduler(0, policy, &(struct sched_param){ .sched_priority = 1 });
}

void idle_wait(void)
{
	wait_at_most(LONGEST_IDLE_WAIT);
}

void idle_wait_patiently(void)
{
	wait_at_most(5 * LONGEST_IDLE_WAIT);
}

bool wait_readable(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	if (timeout_ms)
		return deadline_wait_fd(fd, POLLIN, deadline_in(MILLISECONDS(timeout_ms))) == 0;
	if (poll(&wanted, 1, 0) > 0)
		return true;
	idle_wait();
	if (schedule_has_stopped_task() && poll(&wanted, 1, 0) == 0 && schedule_await_stopped())
		idle_wait();
	return poll(&wanted, 1, 0) > 0;
}
