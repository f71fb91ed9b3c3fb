#include "host/vm/pause.h"

#include <sys/wait.h>
#include <time.h>

/* A shorter pause does no more harm than a busy host. */
#define SHORTEST_PAUSE MILLISECONDS(3 * PAUSE_TICK_MS)

struct pause_sample pause_sample(pid_t qemu)
{
	micros awake = clock_now();
	siginfo_t change = { 0 };
	struct timespec time;

	clock_gettime(CLOCK_BOOTTIME, &time);
	waitid(P_PID, (id_t)qemu, &change, WSTOPPED | WCONTINUED | WNOHANG);

	micros now = SECONDS(time.tv_sec) + time.tv_nsec / 1000;

	return (struct pause_sample){ now, now - awake, change.si_code };
}

/* Between waits a long gap is usual, so only an @expected_tick that is late shows a pause. */
static micros advance(struct pause_watch *watch, struct pause_sample sample, bool expected_tick)
{
	if (sample.event)
		watch->is_stopped = sample.event == CLD_STOPPED;
	if (watch->is_stopped)
		return 0;

	micros gap = watch->last_seen ? sample.now - watch->last_seen : 0;
	bool paused =
		gap >= SHORTEST_PAUSE && (expected_tick || sample.event == CLD_CONTINUED ||
					  sample.suspended - watch->suspended >= SHORTEST_PAUSE);

	watch->noticed |= paused;
	watch->last_seen = sample.now;
	watch->suspended = sample.suspended;
	return paused ? 0 : gap;
}

void pause_begin(struct pause_watch *watch, struct pause_sample sample)
{
	advance(watch, sample, false);
}

micros pause_tick(struct pause_watch *watch, struct pause_sample sample)
{
	return advance(watch, sample, true);
}
