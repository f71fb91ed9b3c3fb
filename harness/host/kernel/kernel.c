#include "host/kernel/kernel.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "host/kernel/package.h"

/* The generic kernels, best first: the cloud ones lack rxe. */
static const char *const meta_packages[] = { "linux-image-6.12-amd64", "linux-image-amd64" };

static char *download_kernel(const char *cache, struct error *error)
{
	auto_free char *package = NULL;

	for (size_t i = 0; !package && i < ARRAY_SIZE(meta_packages); i++)
		package = package_behind(meta_packages[i]);
	if (!package) {
		error_format(
			error,
			"apt knows no kernel package; run 'apt-get update', or name a kernel with --kernel");
		return NULL;
	}
	notice("fetching %s into %s; it is unpacked there, not installed", package, cache);

	auto_free char *dir = path_join(cache, package);
	auto_free char *download = xasprintf("%s.download", dir);
	auto_free char *scratch = path_draft(download);
	auto_free char *archive = package_download(package, scratch, error);
	int err = archive ? package_unpack(archive, dir, error) : -EIO;

	dir_remove(scratch);
	return err ? NULL : TAKE(dir);
}

static char *distribution_kernel(struct error *error)
{
	auto_free char *cache = path_cache("kernels", error);

	if (!cache)
		return NULL;
	return path_newest(cache, "linux-image-*") ?: download_kernel(cache, error);
}

static char *unpacked_package(const char *path, const struct stat *status, struct error *error)
{
	auto_free char *cache = path_cache("packages", error);
	uint64_t key = hash_number(hash_string((uint64_t)status->st_size, basename(path)),
				   (uint64_t)status->st_mtime);

	if (!cache)
		return NULL;

	auto_free char *dir = xasprintf("%s/%016" PRIx64, cache, key);

	return dir_exists(dir) || !package_unpack(path, dir, error) ? TAKE(dir) : NULL;
}

static bool is_module(const char *name)
{
	return ends_with(name, ".ko") || ends_with(name, ".ko.xz") || ends_with(name, ".ko.zst") ||
	       ends_with(name, ".ko.gz");
}

static void find_modules(struct kernel *kernel)
{
	auto_free char *installed = path_newest(kernel->dir, "lib/modules/*") ?:
					    path_newest(kernel->dir, "usr/lib/modules/*");
	char *roots[] = { installed ?: kernel->dir, NULL };
	auto_free char *list = xasprintf("%s/modules.builtin", roots[0]);
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct error ignored;

	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (is_module(entry->fts_name))
			names_add(&kernel->modules, entry->fts_path);
	if (walk)
		fts_close(walk);
	file_read(list, 1 << 20, &kernel->built_in, &ignored);
}

static int find_contents(struct kernel *kernel, struct error *error)
{
	static const char *const images[] = { "vmlinuz", "boot/vmlinuz-*",
					      "arch/x86/boot/bzImage" };

	for (size_t i = 0; !kernel->image && i < ARRAY_SIZE(images); i++)
		kernel->image = path_newest(kernel->dir, images[i]);
	if (!kernel->image)
		return error_set(
			error, -EINVAL,
			"%s holds no kernel image; --kernel takes a folder from 'rxefuzz kernel build', a kernel package, or a built tree",
			kernel->dir);
	find_modules(kernel);
	if (!kernel_module(kernel, "rdma_rxe") &&
	    !strstr(text_str(&kernel->built_in), "/rdma_rxe.ko"))
		return error_set(
			error, -ENODEV,
			"the kernel in %s has no rxe driver; use one with CONFIG_RDMA_RXE (Debian's generic kernels have it, the cloud ones do not), or make one with 'rxefuzz kernel build'",
			kernel->dir);
	return 0;
}

int kernel_find(const char *path, struct kernel *kernel, struct error *error)
{
	struct stat status;

	*kernel = (struct kernel){ 0 };
	if (path && stat(path, &status)) {
		error_file(error, -errno, "read the kernel", path);
		return -EINVAL;
	}
	if (!path)
		kernel->dir = distribution_kernel(error);
	else if (S_ISDIR(status.st_mode))
		kernel->dir = realpath(path, NULL) ?: xstrdup(path);
	else
		kernel->dir = unpacked_package(path, &status, error);
	if (!kernel->dir)
		return path ? -EINVAL : -EIO;
	return find_contents(kernel, error);
}

void kernel_free(struct kernel *kernel)
{
	free(kernel->dir);
	free(kernel->image);
	names_free(&kernel->modules);
	text_free(&kernel->built_in);
}

static bool module_is_named(const char *path, const char *name)
{
	const char *file = basename(path);

	for (; *name; name++, file++)
		if (*file != *name && !(*file && strchr("-_", *file) && strchr("-_", *name)))
			return false;
	return starts_with(file, ".ko");
}

const char *kernel_module(const struct kernel *kernel, const char *name)
{
	for (size_t i = 0; i < kernel->modules.count; i++)
		if (module_is_named(kernel->modules.at[i], name))
			return kernel->modules.at[i];
	return NULL;
}
