#include "guest/kcore/memory.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MOST_SEGMENTS 64U
#define MOST_FIXED 64U

static int core = -1;
static bool frozen;
static Elf64_Phdr segments[MOST_SEGMENTS];

int kernel_memory_open(struct error *error)
{
	Elf64_Ehdr header;

	if (core < 0)
		core = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	if (core < 0 || pread(core, &header, sizeof(header), 0) != sizeof(header) ||
	    pread(core, segments, MIN(header.e_phnum, MOST_SEGMENTS) * sizeof(segments[0]),
		  (off_t)header.e_phoff) <= 0)
		return error_set(error, -EIO,
				 "cannot read /proc/kcore; the kernel needs CONFIG_PROC_KCORE");
	return 0;
}

void kernel_read(kernel_address address, void *to, size_t size)
{
	memset(to, 0, size);
	for (const Elf64_Phdr *segment = segments; segment < segments + MOST_SEGMENTS; segment++) {
		uint64_t offset = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && offset < segment->p_memsz &&
		    pread(core, to, size, (off_t)(segment->p_offset + offset)) >= 0)
			return;
	}
}

kernel_address kernel_read_pointer(kernel_address address)
{
	kernel_address pointer;

	kernel_read(address, &pointer, sizeof(pointer));
	return pointer;
}

uint32_t kernel_read_u32(kernel_address address)
{
	uint32_t number;

	kernel_read(address, &number, sizeof(number));
	return number;
}

void kernel_memory_freeze(void)
{
	frozen = true;
}

kernel_address kernel_read_fixed(kernel_address address)
{
	static struct {
		kernel_address address, value;
	} known[MOST_FIXED];
	size_t slot = 0;

	while (frozen && slot < MOST_FIXED && known[slot].address && known[slot].address != address)
		slot++;
	if (!frozen || slot == MOST_FIXED)
		return kernel_read_pointer(address);
	if (!known[slot].address)
		known[slot] = (typeof(known[0])){ address, kernel_read_pointer(address) };
	return known[slot].value;
}
