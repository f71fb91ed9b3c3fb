/* A forced order in the kernel, which needs the probe of "rxefuzz kernel build". */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wire/probe_abi.h"

enum party {
	WORKERS,
	MAIN_THREAD,
	SECOND_THREAD
};

static struct probe_party *party_of(enum party which)
{
	static struct probe_area *area;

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

#define STOPPED(which) ((volatile int *)&party_of(which)->stop.fired)

static void arm_stop(enum party which, int nth, const char *function)
{
	struct probe_party *party = party_of(which);

	if (which == WORKERS)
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
		await_stop(STOPPED(which));
	stop->armed = 0;
	note_fault(stop->depth != 0);
	errno = error;
	return ok;
}

/* The party stands at its nth scheduling point, in that function or in "", while others can run. */
#define STOP_IN_KERNEL(which, nth, function, ...) \
	(arm_stop(which, nth, function), disarm_stop(which, !!(__VA_ARGS__)))
