/* The monotonic clock, and waits with a deadline. A deadline is a time on that clock. */
#pragma once

#include "base/util.h"

typedef int64_t micros;

#define MILLISECONDS(n) ((micros)(n)*1000)
#define SECONDS(n) ((micros)(n)*1000000)

micros clock_now(void);
double seconds_since(micros start);

static inline micros deadline_in(micros span)
{
	return clock_now() + span;
}

static inline bool deadline_passed(micros deadline)
{
	return clock_now() >= deadline;
}

/* Returns the milliseconds left, rounded up, as a timeout for poll(). */
int deadline_poll_ms(micros deadline);
/* Waits for poll @events on @fd. Returns 0 or -ETIMEDOUT; signals do not end the wait. */
int deadline_wait_fd(int fd, short events, micros deadline);
/* Reads "90", "90s", "2m", "1h30m", "1.5h", "500ms" or "2d". */
int duration_parse(const char *string, micros *span);
