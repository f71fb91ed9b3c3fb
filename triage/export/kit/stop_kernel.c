/* A forced order in the kernel, which only the probe of "rxefuzz kernel build" can give. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wire/probe_abi.h"

enum party {
	WORKERS,
	MAIN_THREAD,
	SECOND_THREAD
};

static int by_chance;

static struct probe_party *party_of(enum party which)
{
	static struct probe_area *area;
	static struct probe_party without_probe;

	if (by_chance)
		return &without_probe;
	if (!area) {
		int fd = open(PROBE_DEVICE, O_RDWR);

		area = mmap(NULL, sizeof(*area), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (area == MAP_FAILED)
			GIVE_UP("only a kernel from 'rxefuzz kernel build' can force this order");
		close(fd);
		area->schedule.is_on = 1;
	}
	return &area->schedule.parties[which];
}

/* Without the probe, the party only gets a head start that differs from round to round. */
static void await_party(enum party which)
{
	if (by_chance)
		usleep(getpid() * 7919U % 2000 >> getpid() % 8);
	else
		await_stop((volatile int *)&party_of(which)->stop.fired);
}

static void arm_stop(enum party which, int nth, const char *function)
{
	struct probe_party *party = party_of(which);

	if (which == WORKERS && !by_chance)
		await_background();
	party->stop = (struct probe_fault){ .nth = nth, .tid = gettid() };
	strcpy(party->site, function);
	__atomic_store_n(&party->stop.armed, 1, __ATOMIC_RELEASE);
}

static int disarm_stop(enum party which, int ok)
{
	struct probe_fault *stop = &party_of(which)->stop;
	int error = errno;

	if (which == WORKERS)
		await_party(which);
	stop->armed = 0;
	note_fault(by_chance || stop->depth);
	errno = error;
	return ok;
}

/* The party stands at its nth scheduling point, in that function or in "", while others can run. */
#define STOP_IN_KERNEL(which, nth, function, ...) \
	(arm_stop(which, nth, function), disarm_stop(which, !!(__VA_ARGS__)))

/* Forces the order where the kernel can, and elsewhere leaves it to chance many times. */
static int race(int (*attempt)(void (*)(void)), void (*run)(void))
{
	int verdict = 0, rounds = 0;

	by_chance = access(PROBE_DEVICE, F_OK) != 0;
	if (!by_chance)
		return attempt(run);
	for (; rounds < 500 && verdict != BUG; rounds++, quiet = 1)
		verdict = attempt(run);
	printf("this kernel cannot force the order: %d of %d rounds crashed or blocked\n",
	       verdict == BUG, rounds);
	return verdict;
}
