/*
 * This folder is the kit from which reproducers are made. It is not linked into rxefuzz: each
 * definition is copied, with its comment, into the reproducers that name it.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	BUG = 1,
	UNTESTED = 125
};

/* Ends the program with its verdict. */
#define FOUND(...) (printf("BUG: " __VA_ARGS__), puts(""), exit(BUG))
#define GIVE_UP(...) (printf("cannot test: " __VA_ARGS__), puts(""), exit(UNTESTED))

static int quiet;

static struct progress {
	const char *volatile call;
	volatile unsigned int count;
} *progress = &(struct progress){ "start-up", 0 };

static void begin_call(const char *call)
{
	progress->call = call;
	progress->count++;
	errno = 0;
}

static int end_call(const char *call, int ok)
{
	int error = errno;

	if (!quiet)
		printf("%s: %s\n", call, ok ? "ok" : error ? strerrorname_np(error) : "failed");
	errno = error;
	return ok;
}

/* Makes a call, prints how it went, and is true if it went well. */
#define TRY(...) (begin_call(#__VA_ARGS__), end_call(#__VA_ARGS__, !!(__VA_ARGS__)))

/* Makes a call without whose success the test would mean nothing. */
#define MUST(...)                                             \
	do {                                                  \
		begin_call(#__VA_ARGS__);                     \
		if (!end_call(#__VA_ARGS__, !!(__VA_ARGS__))) \
			GIVE_UP("%s: %m", #__VA_ARGS__);      \
	} while (0)

/* Makes a call that has no result. */
#define DO(...) (begin_call(#__VA_ARGS__), (void)(__VA_ARGS__), end_call(#__VA_ARGS__, 1))

/* Makes a call once more, this time without its fault. */
#define AGAIN(...) (begin_call(#__VA_ARGS__), end_call("again, " #__VA_ARGS__, !!(__VA_ARGS__)))

/* For the calls that return an errno. */
static int no_error(int result)
{
	if (result && result != -1)
		errno = abs(result);
	return !result;
}

static int conclude(int verdict)
{
	if (!verdict)
		puts("no sign of the bug");
	return verdict;
}
