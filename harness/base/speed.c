#include "base/speed.h"

#include <time.h>

#define TRIES 16
#define ROUNDS 200

static int64_t nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t speed_measure(void)
{
	int64_t best = INT64_MAX;

	for (int attempt = 0; attempt < TRIES; attempt++) {
		int64_t start = nanoseconds();
		char text[32];

		/* Like kernel code, this is all calls and branches, which emulation slows most. */
		for (int round = 0; round < ROUNDS; round++)
			SET_TEXT(text, "%d %s %x", round, "of", attempt);

		int64_t took = nanoseconds() - start;

		best = MIN(best, took);
	}
	return best;
}

int64_t speed_scale(int64_t span, int64_t measured_ns)
{
	int64_t faster = 1, slower = 1;

	/* A clock that is too coarse to time the work says nothing. */
	if (measured_ns <= 0 || span <= 0)
		return span;
	while (2 * faster * measured_ns <= SPEED_REFERENCE_NS)
		faster *= 2;
	while (2 * slower * SPEED_REFERENCE_NS <= measured_ns)
		slower *= 2;
	return faster > 2 || slower > 2 ? MAX(span * slower / faster, 1) : span;
}
