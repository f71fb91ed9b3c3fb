/* A call beside the others. */
#include <pthread.h>
#include <unistd.h>

static pthread_t racer;

static void start_racer(void *(*run)(void *), int head_start_us)
{
	if (pthread_create(&racer, NULL, run, NULL))
		GIVE_UP("cannot start a thread");
	usleep(head_start_us);
}

static void join_racer(void)
{
	begin_call("the second thread");
	pthread_join(racer, NULL);
}

/* The thread's call may be waiting for a peer that never acts. */
static void interrupt_racer(int after_ms)
{
	begin_call("the second thread");
	allow_interrupts();
	for (; pthread_tryjoin_np(racer, NULL); after_ms -= 10) {
		if (after_ms <= 0)
			pthread_kill(racer, SIGUSR1);
		usleep(10000);
	}
}
