/* A kernel's modules by name, and what is in their files. */
#include <errno.h>
#include <sys/mman.h>

#include "base/modinfo.h"
#include "host/kernel/kernel.h"
#include "host/kernel/unpack.h"

#define LARGEST_LIST (4U << 20)

char *kernel_module_name(const char *path)
{
	const char *file = basename(path);
	char *name = xasprintf("%.*s", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

const char *kernel_module(const struct kernel *kernel, const char *name)
{
	auto_free char *wanted = kernel_module_name(name);

	for (size_t i = 0; i < kernel->modules.count; i++) {
		auto_free char *found = kernel_module_name(kernel->modules.at[i]);

		if (streq(found, wanted))
			return kernel->modules.at[i];
	}
	return NULL;
}

int kernel_read_order(const char *dir, struct names *stems, struct error *error)
{
	auto_free char *path = path_join(dir, "modules.order");
	auto_text order = { 0 };
	int err = file_read(path, LARGEST_LIST, &order, error);

	for (char *rest = order.data, *line; !err && (line = strsep(&rest, "\n"));) {
		/* A line ends in .ko up to Linux 6.1, and in .o since. */
		char *suffix = strrchr(line, '.');

		if (suffix) {
			*suffix = '\0';
			names_add(stems, line);
		}
	}
	return err;
}

char *kernel_debug_module(const char *dir, const char *name)
{
	auto_free char *kept = xasprintf("%s/debug/%s.ko", dir, name);
	auto_names stems = { 0 };
	struct error ignored;

	if (file_exists(kept))
		return TAKE(kept);
	kernel_read_order(dir, &stems, &ignored);
	for (size_t i = 0; i < stems.count; i++) {
		auto_free char *found = kernel_module_name(stems.at[i]);
		auto_free char *path = xasprintf("%s/%s.ko", dir, stems.at[i]);

		if (streq(found, name) && file_exists(path))
			return TAKE(path);
	}
	return NULL;
}

int kernel_read_module(const char *path, struct text *content, struct names *needs,
		       struct error *error)
{
	/* libkmod gets the unpacked bytes, since it knows fewer compressions than libarchive. */
	auto_close int fd = memfd_create("module", MFD_CLOEXEC);
	int err = fd < 0 ? error_file(error, -errno, "unpack", path) :
			   unpack_file(path, content, error);
	auto_free char *unpacked = xasprintf("/proc/self/fd/%d", fd);

	if (err)
		return err;
	err = file_write_fd(fd, text_str(content), content->length);
	if (err)
		return error_file(error, err, "unpack", path);
	modinfo_add_needs(unpacked, needs);
	return 0;
}
