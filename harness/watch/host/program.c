#include "watch/host/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"

int program_check(const char *name, struct error *error)
{
	if (!strchr(name, '/')) {
		if (*name && process_on_path(name))
			return 0;
		return error_set(error, -EINVAL, "there is no program '%s' in PATH%s", name,
				 *name && access(name, X_OK) == 0 ?
					 "; put ./ before it for the one in this folder" :
				 strchr(name, ' ') ? "; put sh -c before a line of shell" :
						     "");
	}
	if (dir_exists(name))
		return error_set(error, -EINVAL, "cannot run %s: it is a folder", name);
	if (access(name, X_OK) == 0)
		return 0;
	error_file(error, -errno, "run", name);
	return -EINVAL;
}

/* The path comes from the guest, so only a regular file is opened. Returns NULL on failure. */
static Elf *open_elf(const char *path)
{
	struct stat status;
	auto_close int fd = !stat(path, &status) && S_ISREG(status.st_mode) ?
				    open(path, O_RDONLY | O_CLOEXEC) :
				    -1;

	elf_version(EV_CURRENT);
	return fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
}

bool program_is_static(const char *path)
{
	Elf *elf = open_elf(path);
	size_t count = 0;
	bool is_static = elf && elf_getphdrnum(elf, &count) == 0;

	for (size_t i = 0; is_static && i < count; i++) {
		GElf_Phdr segment;

		is_static = gelf_getphdr(elf, (int)i, &segment) && segment.p_type != PT_INTERP;
	}
	elf_end(elf);
	return is_static;
}

bool program_has_cm_built_in(const char *path)
{
	/* Even a stripped librdmacm contains the sysfs name of its device. */
	static const char device[] = "class/misc/rdma_cm";
	Elf *elf = open_elf(path);
	size_t size = 0;
	const char *bytes = elf ? elf_rawfile(elf, &size) : NULL;
	bool found = !bytes || memmem(bytes, size, device, strlen(device));

	elf_end(elf);
	return found;
}
