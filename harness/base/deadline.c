#include "base/deadline.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <time.h>

micros clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return SECONDS(now.tv_sec) + now.tv_nsec / 1000;
}

double seconds_since(micros start)
{
	return (double)(clock_now() - start) / 1e6;
}

int deadline_poll_ms(micros deadline)
{
	micros left = (deadline - clock_now() + 999) / 1000;

	return (int)MIN(MAX(left, 0), INT_MAX);
}

int deadline_wait_fd(int fd, short events, micros deadline)
{
	struct pollfd wanted = { .fd = fd, .events = events };

	for (;;) {
		int ready = poll(&wanted, 1, deadline_poll_ms(deadline));

		if (ready >= 0)
			return ready ? 0 : -ETIMEDOUT;
		if (errno != EINTR)
			return -errno;
	}
}

/* Consumes the unit at *@at, and returns its length in seconds. */
static double take_unit(char **at)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "ms", 1e-3 }, { "min", 60 }, { "s", 1 },
		      { "m", 60 },    { "h", 3600 }, { "d", 86400 } };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (starts_with(*at, units[i].name)) {
			*at += strlen(units[i].name);
			return units[i].seconds;
		}
	}
	return 1;
}

int duration_parse(const char *string, micros *span)
{
	double seconds = 0;

	do {
		char *end;

		if (*string < '0' || *string > '9')
			return -EINVAL;
		double amount = strtod(string, &end);

		seconds += amount * take_unit(&end);
		string = end;
	} while (*string);
	if (seconds > 1e9)
		return -ERANGE;
	*span = (micros)(seconds * 1e6);
	return 0;
}
