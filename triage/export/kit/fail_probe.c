/* Faults that only the probe in a kernel from "rxefuzz kernel build" can make. */
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wire/probe_abi.h"

static struct probe_area *map_probe(void)
{
	static struct probe_area *area;
	int fd;

	if (area)
		return area;
	fd = open(PROBE_DEVICE, O_RDWR);
	area = mmap(NULL, offsetof(struct probe_area, version), PROT_READ | PROT_WRITE, MAP_SHARED,
		    fd, 0);
	if (area == MAP_FAILED)
		GIVE_UP(PROBE_DEVICE " is missing; use a kernel from 'rxefuzz kernel build'");
	close(fd);
	return area;
}

/* Until no other task wants to run, or for a second on a busy machine. */
static void await_background(void)
{
	char load[96] = "";

	for (int tries = 0; tries < 50 && !strstr(load, " 1/"); tries++) {
		int fd = open("/proc/loadavg", O_RDONLY);

		usleep(20000);
		if (read(fd, load, sizeof(load) - 1) < 0)
			GIVE_UP("/proc/loadavg: %m");
		close(fd);
	}
}

static void arm_probe(struct probe_fault *probe, int nth, int sticky)
{
	int in_background = probe == &map_probe()->background;

	if (in_background)
		await_background();
	*probe = (struct probe_fault){ .nth = nth, .sticky = sticky };
	probe->tid = in_background ? 0 : gettid();
	__atomic_store_n(&probe->armed, 1, __ATOMIC_RELEASE);
}

static int disarm_probe(struct probe_fault *probe, int ok)
{
	int error = errno;

	if (probe == &map_probe()->background)
		await_background();
	probe->armed = 0;
	note_fault(probe->fired != 0);
	errno = error;
	return ok;
}

/* The nth allocation of RDMA code fails: in the task's own calls, or in the background. */
#define FAIL_PROBE(where, nth, sticky, ...)           \
	(arm_probe(&map_probe()->where, nth, sticky), \
	 disarm_probe(&map_probe()->where, !!(__VA_ARGS__)))
