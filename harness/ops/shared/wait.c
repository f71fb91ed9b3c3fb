#include "ops/shared/wait.h"

bool wait_more(long long *until, int timeout_ms)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	long long now_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000 + 1;

	if (!*until) {
		*until = now_ms + timeout_ms;
		idle_wait();
		return true;
	}
	if (now_ms >= *until)
		return false;
	wait_readable(-1, 1);
	return true;
}
