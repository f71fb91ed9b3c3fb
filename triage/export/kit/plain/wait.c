/* Calls that may sleep until a peer acts, and a call beside the others. */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

/* clang-format off */

static void interrupt_after(int ms)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { ms / 1000, ms % 1000 * 1000 } }, NULL);
}

#define WITHIN(ms, ...) ({ interrupt_after(ms); int in_time = !!(__VA_ARGS__); interrupt_after(0); in_time; })

#define start_racer(run, head_start_us) (pthread_create(&racer, NULL, run, NULL), usleep(head_start_us))

#define join_racer() pthread_join(racer, NULL)
