#include "host/kernel/kernel.h"

#include <errno.h>
#include <fts.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/kernel/apt.h"
#include "host/kernel/package.h"
#include "scenario/kernel_user.h"
#include "wire/place.h"

#define LARGEST_LIST (4U << 20)
#define KERNEL_FORMS \
	"a folder from 'rxefuzz kernel build', a kernel's packages or a folder of them, or a built tree"

/* Where each form of kernel has its files. The first that has an image counts. */
static const struct layout {
	const char *image, *config;
} layouts[] = {
	{ "vmlinuz", "config" },
	{ "boot/vmlinuz-*", "boot/config-*" },
	{ "usr/lib/modules/*/vmlinuz", "usr/lib/modules/*/config" },
	{ "lib/modules/*/vmlinuz", "lib/modules/*/config" },
	{ "arch/x86/boot/bzImage", ".config" },
};

static void read_if_there(const char *dir, const char *pattern, struct text *text)
{
	auto_free char *path = path_newest(dir, pattern);
	struct error ignored;

	if (path)
		file_read(path, LARGEST_LIST, text, &ignored);
}

static bool find_image(struct kernel *kernel)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		kernel->image = path_newest(kernel->dir, layouts[i].image);
		if (kernel->image) {
			kernel->is_tree = streq(layouts[i].config, ".config");
			read_if_there(kernel->dir, layouts[i].config, &kernel->config);
			return true;
		}
	}
	return false;
}

static bool is_module(const char *name)
{
	return ends_with(name, ".ko") || ends_with(name, ".ko.xz") || ends_with(name, ".ko.zst") ||
	       ends_with(name, ".ko.gz");
}

struct names kernel_covered_folders(void)
{
	struct names folders = { 0 };

	names_add(&folders, "drivers/infiniband/core/");
	names_add(&folders, "drivers/infiniband/sw/rxe/");
	names_add(&folders, "drivers/infiniband/sw/siw/");
	for_each_kernel_user(user) {
		for_each_user_folder(folder, user)
			names_add(&folders, *folder);
	}
	return folders;
}

static void add_module(struct kernel *kernel, const char *path, const struct names *folders)
{
	names_add(&kernel->modules, path);
	for (size_t i = 0; i < folders->count; i++) {
		auto_free char *name =
			strstr(path, folders->at[i]) ? kernel_module_name(path) : NULL;

		if (name && !names_contain(&kernel->covered, name) &&
		    kernel->covered.count < MODULE_UNITS)
			names_add(&kernel->covered, name);
	}
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A tree may hold other build folders, whose modules are of other kernels. */
static bool is_other_build(const FTSENT *entry)
{
	auto_free char *config = path_join(entry->fts_path, ".config");

	return entry->fts_info == FTS_D && entry->fts_level > 0 && file_exists(config);
}

static void find_modules(struct kernel *kernel)
{
	auto_free char *installed = path_newest(kernel->dir, "lib/modules/*") ?:
					    path_newest(kernel->dir, "usr/lib/modules/*");
	auto_names folders = kernel_covered_folders();
	char *roots[] = { installed ?: kernel->dir, NULL };
	FTS *walk =
		fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, by_name);

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (is_module(entry->fts_name))
			add_module(kernel, entry->fts_path, &folders);
		else if (kernel->is_tree && is_other_build(entry))
			fts_set(walk, entry, FTS_SKIP);
	}
	if (walk)
		fts_close(walk);
	read_if_there(roots[0], "modules.builtin", &kernel->built_in);
}

static bool has_rxe(const struct kernel *kernel)
{
	return kernel_module(kernel, "rdma_rxe") ||
	       strstr(text_str(&kernel->built_in), "/rdma_rxe.ko");
}

/* @label is the kernel as the user knows it. */
static int find_contents(struct kernel *kernel, const char *label, struct error *error)
{
	find_image(kernel);
	find_modules(kernel);
	if (!kernel->image && (kernel->modules.count || kernel->built_in.length))
		return error_set(
			error, -EINVAL,
			"%s holds no kernel image; if the kernel is split into packages, give its linux-base, linux-binary and linux-modules each as a --kernel",
			label);
	if (!kernel->image)
		return error_set(error, -EINVAL,
				 "%s holds no kernel image; --kernel takes " KERNEL_FORMS, label);
	if (has_rxe(kernel))
		return 0;
	if (!kernel->modules.count && strstr(kernel->image, "/lib/modules/"))
		return error_set(
			error, -EINVAL,
			"%s holds no modules; give the kernel's linux-base and linux-modules packages each as a --kernel too",
			label);
	return error_set(
		error, -ENODEV,
		"the kernel in %s has no rxe driver; use one with CONFIG_RDMA_RXE (Debian's generic kernels have it, the cloud ones do not), or make one with 'rxefuzz kernel build'",
		label);
}

int kernel_find_installed(const char *root, const char *release, struct kernel *kernel,
			  struct error *error)
{
	auto_free char *image = xasprintf("%s/boot/vmlinuz-%s", root, release);
	auto_free char *config = xasprintf("boot/config-%s", release);

	*kernel = (struct kernel){ .dir = xasprintf("%s/lib/modules/%s", root, release) };
	if (!find_image(kernel))
		kernel->image = TAKE(image);
	if (!kernel->config.length)
		read_if_there(root, config, &kernel->config);
	find_modules(kernel);
	if (!has_rxe(kernel))
		return error_set(error, -ENODEV, "this machine's own, %s, has no rxe driver",
				 release);
	return access(kernel->image, R_OK) ? error_file(error, -errno, "read", kernel->image) : 0;
}

static int find_running(struct kernel *kernel, struct error *error)
{
	struct utsname host;

	uname(&host);
	if (!kernel_find_installed("", host.release, kernel, error))
		return 0;
	return error_set(
		error, -ENOENT,
		"there is no default kernel: apt offers none of Debian's (on Debian, run 'apt-get update'), and %s\nPass --kernel with " KERNEL_FORMS,
		error->text);
}

static int find_default(struct kernel *kernel, struct error *error)
{
	auto_free char *cache = path_cache("kernels", error);
	auto_names packages = { 0 };
	int err = 0;

	if (!cache)
		return -EIO;
	kernel->dir = path_newest(cache, "linux-image-*");
	if (!kernel->dir) {
		apt_kernel_packages(&packages);
		if (!packages.count)
			return find_running(kernel, error);
		notice("fetching %s into %s; it is unpacked there, not installed", packages.at[0],
		       cache);
		kernel->dir = path_join(cache, packages.at[0]);
		err = apt_fetch(&packages, kernel->dir, error);
	}
	return err ?: find_contents(kernel, kernel->dir, error);
}

static bool has_image(const char *dir)
{
	AUTO(kernel_free) struct kernel kernel = { .dir = xstrdup(dir) };

	return find_image(&kernel);
}

int kernel_find(const char *path, struct kernel *kernel, struct error *error)
{
	auto_names packages = { 0 };
	int err = 0;

	*kernel = (struct kernel){ 0 };
	if (!path)
		return find_default(kernel, error);
	if (!dir_exists(path))
		packages = package_split(path);
	else if (!has_image(path))
		err = package_list(path, &packages, error);
	if (packages.count)
		err = err ?: package_unpack(&packages, &kernel->dir, error);
	else
		kernel->dir = realpath(path, NULL) ?: xstrdup(path);
	return err ?: find_contents(kernel, path, error);
}

void kernel_free(struct kernel *kernel)
{
	free(kernel->dir);
	free(kernel->image);
	names_free(&kernel->modules);
	names_free(&kernel->covered);
	text_free(&kernel->built_in);
	text_free(&kernel->config);
}

bool kernel_has_option(const struct kernel *kernel, const char *option)
{
	auto_free char *line = xasprintf("\n%s=y\n", option);
	const char *config = text_str(&kernel->config);

	return starts_with(config, line + 1) || strstr(config, line);
}

unsigned int kernel_memory_mib(const struct kernel *kernel)
{
	static const char *const costly[] = { "CONFIG_KASAN", "CONFIG_KMSAN",
					      "CONFIG_DEBUG_KMEMLEAK", "CONFIG_PROVE_LOCKING" };
	/* A tree's modules are not stripped, and the guest keeps them in memory. */
	unsigned int modules =
		kernel->is_tree && kernel_has_option(kernel, "CONFIG_DEBUG_INFO") ? 512 : 0;

	for (size_t i = 0; i < ARRAY_SIZE(costly); i++)
		if (kernel_has_option(kernel, costly[i]))
			return 1536 + modules;
	return 512 + modules;
}
