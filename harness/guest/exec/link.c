#include "guest/exec/link.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/file.h"
#include "guest/world/module.h"
#include "guest/world/native.h"

#define MEMORY_DEVICE "/sys/bus/pci/devices/0000:00:" WIRE_PCI_SLOT ".0"

static int bell = -1;

/*
 * KVM on AMD honours the guest's caching mode, and reading uncached memory is slow. Only /dev/mem
 * maps a device's memory write-back, and only once the firmware's MTRR for PCI is gone.
 */
static struct wire *map_cached(void)
{
	auto_close int fd = open("/dev/mem", O_RDWR | O_CLOEXEC);
	auto_text regions = { 0 };
	struct error ignored;

	if (fd < 0 || file_read(MEMORY_DEVICE "/resource", 1 << 16, &regions, &ignored) ||
	    !regions.data)
		return MAP_FAILED;

	char *rest = regions.data;
	uint64_t address = 0;

	/* Each region is a start, an end and flags, and the wire is the third region. */
	for (int field = 0; field <= 2 * 3; field++)
		address = strtoull(rest, &rest, 16);
	file_set("/proc/mtrr", "disable=0\n");
	return mmap(NULL, WIRE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)address);
}

static int map_memory(struct wire **wire, struct error *error)
{
	*wire = map_cached();
	if (*wire != MAP_FAILED)
		return 0;

	/* Write-combining is far quicker than uncached access under KVM. */
	auto_close int fd = open(MEMORY_DEVICE "/resource2_wc", O_RDWR | O_CLOEXEC);

	if (fd < 0)
		fd = open(MEMORY_DEVICE "/resource2", O_RDWR | O_CLOEXEC);
	*wire = mmap(NULL, WIRE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (*wire == MAP_FAILED)
		return error_set(
			error, -ENODEV,
			"cannot map the memory shared with the host; the kernel needs CONFIG_PCI");
	return 0;
}

static int open_bell(struct error *error)
{
	micros deadline = deadline_in(SECONDS(20));

	/* The port appears only once the host has answered the driver. */
	do {
		auto_free char *path = path_newest("/dev", "vport*p1");

		bell = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
		if (bell >= 0)
			return 0;
		sched_yield();
	} while (!deadline_passed(deadline));
	return error_set(error, -ENODEV,
			 "there is no port to the host; the kernel needs CONFIG_VIRTIO_CONSOLE");
}

static int inherit(struct wire **wire, struct error *error)
{
	char *rest;
	auto_close int memory = (int)strtol(getenv(NATIVE_VARIABLE) ?: "", &rest, 10);

	bell = (int)strtol(rest, NULL, 10);
	*wire = mmap(NULL, WIRE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (*wire == MAP_FAILED || fcntl(bell, F_SETFD, FD_CLOEXEC))
		return error_set(error, -EINVAL, NATIVE_VARIABLE " is for rxefuzz to set");
	return 0;
}

int link_open(struct wire **wire, struct error *error)
{
	if (world_is_native())
		return inherit(wire, error);
	return module_load("virtio_pci", error)		    ?:
		       module_load("virtio_console", error) ?:
		       map_memory(wire, error)		    ?:
							      open_bell(error);
}

void link_ring(void)
{
	while (write(bell, "", 1) != 1)
		sched_yield();
}

void link_wait(void)
{
	char byte;

	/* A read gives nothing while the host is reconnecting after a snapshot. */
	while (read(bell, &byte, 1) != 1)
		sched_yield();
}
