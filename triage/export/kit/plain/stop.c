/* Crashes and calls that never return, seen from within. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void on_crash(int number)
{
	fprintf(stderr, "BUG: killed by SIG%s in %s\n", sigabbrev_np(number), current_call);
	_exit(1);
}

static void *watch_for_hang(void *seconds)
{
	sleep((long)seconds);
	fprintf(stderr, "BUG: blocked for %ld s in the next call\n", (long)seconds);
	_exit(1);
}
