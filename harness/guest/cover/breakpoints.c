/*
 * Coverage of unmodified libraries. A breakpoint goes on each block that is yet to be reached,
 * and is taken out when it is hit, so known code runs at full speed. They are written into the
 * guest's copy of the file, and so reach every process, however late it loads the library.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>

#include "base/file.h"
#include "guest/world/native.h"
#include "wire/service.h"

#define BREAKPOINT 0xcc

static struct library_file {
	uint8_t *bytes;
	size_t size;
	/* The byte that each breakpoint replaced. All processes share it, like the file. */
	uint8_t *replaced;
} files[LIBRARY_UNITS];

static struct place_log *reached;

/* 0 if the file has no code at that address. */
static size_t position_in(const struct library_file *file, uintptr_t address)
{
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file->bytes;

	for (size_t i = 0; header && i < header->e_phnum; i++) {
		const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(file->bytes + header->e_phoff) + i;

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    address - segment->p_vaddr < segment->p_filesz)
			return segment->p_offset + address - segment->p_vaddr;
	}
	return 0;
}

static bool take_out(uintptr_t address)
{
	struct dl_find_object object;

	if (_dl_find_object((void *)address, &object))
		return false;
	address -= object.dlfo_link_map->l_addr;
	for (size_t i = 0; i < LIBRARY_UNITS; i++) {
		size_t at = position_in(&files[i], address);

		if (!at || !files[i].replaced[at] ||
		    !starts_with(basename(object.dlfo_link_map->l_name),
				 library_unit_name(MODULE_UNITS + i)))
			continue;
		files[i].bytes[at] = (uint8_t)(files[i].replaced[at] ^ BREAKPOINT);
		place_log_add(reached, place_in(MODULE_UNITS + i, (uint32_t)address));
		return true;
	}
	return false;
}

static void on_trap(int signal_number, siginfo_t *info MAYBE_UNUSED, void *context)
{
	greg_t *next = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	if (take_out((uintptr_t)*next - 1)) {
		--*next;
		return;
	}
	sigaction(signal_number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	raise(signal_number);
}

static void map_file(struct library_file *file, const char *name)
{
	auto_free char *pattern = xasprintf("%s*.so*", name);
	auto_free char *path = path_newest("/" GUEST_LIBRARY_DIR, pattern);
	auto_close int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return;
	file->size = (size_t)status.st_size;
	file->bytes = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	file->replaced =
		mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (file->bytes == MAP_FAILED || file->replaced == MAP_FAILED)
		*file = (struct library_file){ 0 };
}

static int start(struct wire *wire, struct error *error MAYBE_UNUSED)
{
	/* Under --native the breakpoints would be written into the machine's own libraries. */
	if (world_is_native())
		return 0;
	reached = &wire->reached;
	for (size_t i = 0; i < LIBRARY_UNITS; i++)
		map_file(&files[i], library_unit_name(MODULE_UNITS + i));
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO },
		  NULL);
	return 0;
}

static void serve(struct wire *wire)
{
	for (size_t i = 0; i < wire->request.count; i++) {
		uint32_t place = wire->request.places[i];
		struct library_file *file = &files[place_unit(place) - MODULE_UNITS];
		size_t at = position_in(file, place_offset(place));

		if (!at || !(place & PLACE_WANTED) || file->bytes[at] == BREAKPOINT)
			continue;
		/* The byte is stored XORed with the breakpoint, so 0 means that there is none. */
		file->replaced[at] = (uint8_t)(file->bytes[at] ^ BREAKPOINT);
		file->bytes[at] = BREAKPOINT;
	}
}

SERVICE(breakpoints, .start = start, .serve = serve);
