/* Leaks, as counts that do not come back down. */
#include <sys/wait.h>
#include <unistd.h>

/* The kernel frees some things late, so wait for the count to fall below the limit. */
static long settled(long (*count)(void), long limit)
{
	for (int tries = 0; tries < 30 && count() >= limit; tries++) {
		begin_call("counting");
		usleep(100000);
	}
	return count();
}

/* What the first rounds keep may be a cache. Growth that goes on is a leak. */
static void check_growth(const char *what, long (*count)(void), void (*run)(void), int rounds,
			 long too_many)
{
	long before, after;

	run();
	quiet = 1;
	after = count();
	for (int batch = 0; batch < 2; batch++) {
		before = after;
		for (int i = 0; i < rounds; i++)
			run();
		after = settled(count, before + too_many);
		printf("%s: from %ld to %ld in %d rounds\n", what, before, after, rounds);
		if (after < before + too_many)
			return;
	}
	FOUND("leak of %s: %.1f a round", what, (double)(after - before) / rounds);
}

/* For a leak that happens once in a process: compares with one that only ran the control. */
static void check_leftover(const char *what, long (*count)(void), void (*run)(void),
			   void (*control)(void), long too_many)
{
	long usual, left;
	int ends[2];

	if (pipe(ends))
		GIVE_UP("pipe: %m");
	if (fork() == 0) {
		close(ends[0]);
		quiet = 1;
		control();
		usual = count();
		_exit(write(ends[1], &usual, sizeof(usual)) < 0);
	}
	close(ends[1]);
	if (read(ends[0], &usual, sizeof(usual)) != sizeof(usual))
		GIVE_UP("the control did not finish");
	wait(NULL);
	run();
	left = settled(count, usual + too_many);
	printf("%s: %ld after the calls, %ld in the control\n", what, left, usual);
	if (left >= usual + too_many)
		FOUND("leak of %s: %ld", what, left - usual);
}
