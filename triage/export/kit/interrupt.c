/* Calls that may sleep until a peer acts. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

static void do_nothing(int signal_number)
{
	(void)signal_number;
}

static void allow_interrupts(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
}

static timer_t start_interrupts(int ms)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1 };
	struct itimerspec when = { { 0, 20000000 }, { ms / 1000, ms % 1000 * 1000000 } };
	timer_t timer;

	allow_interrupts();
	event._sigev_un._tid = gettid();
	timer_create(CLOCK_MONOTONIC, &event, &timer);
	timer_settime(timer, 0, &when, NULL);
	return timer;
}

/* A call that is still waiting after this long is interrupted. */
#define WITHIN(ms, ...)                                    \
	({                                                 \
		timer_t interrupts = start_interrupts(ms); \
		int in_time = !!(__VA_ARGS__);             \
		timer_delete(interrupts);                  \
		in_time;                                   \
	})
