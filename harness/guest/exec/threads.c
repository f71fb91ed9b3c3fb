#include "guest/exec/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "guest/exec/pace.h"
#include "guest/world/idle.h"
#include "guest/world/schedule.h"

#define STACK_SIZE (512 << 10)
#define SIGNAL_GIVE_UP SIGUSR1
#define LOOK_AGAIN_MS 1
#define USUAL_SLACK_NS 50000L

pthread_t thread_start(enum thread_role role, void *(*run)(void *), void *argument)
{
	/* glibc would keep a thread's stack and arena mapped, which would look like a leak. */
	static char stacks[THREAD_ROLES][STACK_SIZE] __attribute__((aligned(4096)));
	pthread_attr_t attributes;
	pthread_t thread;

	mallopt(M_ARENA_MAX, 1);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stacks[role], STACK_SIZE);
	if (pthread_create(&thread, &attributes, run, argument))
		abort();
	pthread_attr_destroy(&attributes);
	return thread;
}

void thread_lend_time(pthread_t thread, int span_us)
{
	const struct sched_param no_priority = { 0 };

	/* A task of the idle class gives way at once to any other that wakes. */
	pthread_setschedparam(thread, SCHED_IDLE, &no_priority);
	/* The kernel's usual slack would outlast the whole head start of a fast guest. */
	prctl(PR_SET_TIMERSLACK, pace_scale(USUAL_SLACK_NS));
	usleep((useconds_t)pace_scale(span_us));
	prctl(PR_SET_TIMERSLACK, USUAL_SLACK_NS);
	pthread_setschedparam(thread, SCHED_OTHER, &no_priority);
}

/* Whether the start of /proc's @file passes @test for any thread but this one. */
static bool any_other_thread(const char *file, bool (*test)(const char *text))
{
	auto_closedir DIR *dir = opendir("/proc/self/task");

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		char path[64], text[64] = "";

		if (entry->d_name[0] == '.' || strtol(entry->d_name, NULL, 10) == gettid())
			continue;
		SET_TEXT(path, "%s/%s", entry->d_name, file);

		auto_close int fd = openat(dirfd(dir), path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && test(text))
			return true;
	}
	return false;
}

static bool is_busy(const char *stat)
{
	return strstr(stat, ") R ") || strstr(stat, ") D ");
}

/* Every command to the connection manager is a write, the wait for an event too. */
static bool is_in_write(const char *system_call)
{
	return strtol(system_call, NULL, 10) == SYS_write;
}

bool some_thread_awaits_peer(void)
{
	idle_wait();
	return any_other_thread("syscall", is_in_write);
}

static bool returns_within(struct waiter *waiter, int span_ms)
{
	micros deadline = deadline_in(MILLISECONDS(span_ms));
	const struct timespec until = { deadline / SECONDS(1), deadline % SECONDS(1) * 1000 };

	return TEMP_FAILURE_RETRY(sem_clockwait(&waiter->returned, CLOCK_MONOTONIC, &until)) == 0;
}

static void do_nothing(int signal_number MAYBE_UNUSED)
{
}

void waiter_watch(struct waiter *waiter)
{
	for (int span_ms = waiter->patience_ms; !returns_within(waiter, span_ms);
	     span_ms = LOOK_AGAIN_MS) {
		idle_wait();
		if (sem_trywait(&waiter->returned) == 0)
			return;
		/* A signal could break a wait for a stopped task, or for a thread of the library.
		 */
		if (schedule_await_stopped() || any_other_thread("stat", is_busy))
			continue;
		waiter->interrupted = true;
		sigaction(SIGNAL_GIVE_UP, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
		pthread_kill(waiter->thread, SIGNAL_GIVE_UP);
	}
}
