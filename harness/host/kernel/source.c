/* From a tree, a tarball or nothing to a folder of pristine source. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "host/kernel/apt.h"
#include "host/kernel/content.h"
#include "host/kernel/steps.h"
#include "host/kernel/unpack.h"

static bool is_kernel_tree(const char *dir)
{
	static const char *const signs[] = { "Makefile", "Kconfig", "mm/Makefile",
					     "drivers/infiniband/Makefile" };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		auto_free char *path = path_join(dir, signs[i]);

		if (!file_exists(path))
			return false;
	}
	return true;
}

static int not_a_kernel(const struct build *build, struct error *error)
{
	return error_set(error, -EINVAL,
			 "%s is not a Linux source tree with drivers/infiniband in it",
			 build->origin);
}

static int use_tree(struct build *build, struct error *error)
{
	if (!is_kernel_tree(build->origin))
		return not_a_kernel(build, error);
	build->pristine = xstrdup(build->origin);
	build->workspace =
		xasprintf("%s/tree-%016" PRIx64, build->cache, hash_string(0, build->origin));
	return 0;
}

/* A tarball holds the tree itself, or a folder with the tree. */
static char *find_top(const char *unpacked)
{
	auto_names entries = { 0 };

	if (is_kernel_tree(unpacked))
		return xstrdup(unpacked);
	dir_list(unpacked, &entries);
	for (size_t i = 0; i < entries.count; i++) {
		auto_free char *path = path_join(unpacked, entries.at[i]);

		if (is_kernel_tree(path))
			return TAKE(path);
	}
	return NULL;
}

static int use_tarball(struct build *build, const char *tarball, struct error *error)
{
	uint64_t hash;
	int err = content_hash(tarball, &hash);

	if (err)
		return error_file(error, err, "read", tarball);
	build->workspace = xasprintf("%s/tarball-%016" PRIx64, build->cache, hash);

	auto_free char *unpacked = xasprintf("%s/source", build->workspace);

	if (!dir_exists(unpacked)) {
		notice("unpacking %s", tarball);
		err = unpack_archive(tarball, unpacked, error);
	}
	if (err) {
		remove(build->workspace);
		return err;
	}
	build->pristine = find_top(unpacked);
	if (build->pristine)
		return 0;
	dir_remove(build->workspace);
	return not_a_kernel(build, error);
}

static int fetch_package(const char *name, const char *dir, struct error *error)
{
	auto_names packages = { 0 };

	notice("downloading %s", name);
	names_add(&packages, name);
	return apt_fetch(&packages, dir, error);
}

static int use_distribution(struct build *build, struct error *error)
{
	build->origin = apt_source_package();
	if (!build->origin)
		return error_set(
			error, -ENOENT,
			"there is no default source, since apt offers no linux-source package (on Debian, run 'apt-get update'); pass --source with a tree or a tarball");

	auto_free char *dir = path_join(build->cache, build->origin);
	int err = dir_exists(dir) ? 0 : fetch_package(build->origin, dir, error);

	if (err)
		return err;

	auto_free char *tarball = path_newest(dir, "usr/src/linux-source-*.tar*");

	if (!tarball)
		return error_set(error, -ENOENT, "%s holds no source tarball; name a --source",
				 build->origin);
	return use_tarball(build, tarball, error);
}

int source_find(struct build *build, struct error *error)
{
	const char *source = build->request->source;
	struct stat status;

	build->cache = path_cache("kbuild", error);
	if (!build->cache)
		return -EIO;
	if (!source)
		return use_distribution(build, error);
	build->origin = realpath(source, NULL);
	if (!build->origin || stat(build->origin, &status)) {
		error_file(error, -errno, "read", source);
		return -EINVAL;
	}
	if (S_ISREG(status.st_mode))
		return use_tarball(build, build->origin, error);
	return use_tree(build, error);
}
