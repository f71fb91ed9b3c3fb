#include "host/kernel/rdma_core.h"

#include <errno.h>
#include <libgen.h>

#include "base/process.h"

static char *find_library(const char *prefix, const char *pattern)
{
	static const char *const folders[] = { "lib/x86_64-linux-gnu", "lib64", "lib",
					       "build/lib" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		auto_free char *dir = path_join(prefix, folders[i]);
		auto_free char *providers = xasprintf("%s/libibverbs", dir);
		char *path = path_newest(dir, pattern) ?: path_newest(providers, pattern);

		if (path)
			return path;
	}
	return NULL;
}

int rdma_core_find(const char *prefix, struct names *paths, struct error *error)
{
	static const char *const wanted[] = { "libibverbs.so.1", "librdmacm.so.1",
					      "librxe-rdmav*.so" };
	auto_free char *absolute = realpath(prefix ?: "/usr", NULL);

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		auto_free char *path = absolute ? find_library(absolute, wanted[i]) : NULL;

		if (!path && prefix)
			return error_set(
				error, -EINVAL,
				"%s has no %s; --rdma-core takes an install prefix or a build folder",
				prefix, wanted[i]);
		if (!path)
			return error_set(
				error, -ENOENT,
				"this host has no %s; install libibverbs1, librdmacm1 and ibverbs-providers",
				wanted[i]);
		names_add(paths, path);
	}

	/* Only --device siw needs it, and the guest says so if it is missing. */
	auto_free char *siw = find_library(absolute, "libsiw-rdmav*.so");

	if (siw)
		names_add(paths, siw);
	return 0;
}

static bool has_file_name(const struct names *paths, const char *path)
{
	for (size_t i = 0; i < paths->count; i++)
		if (streq(strrchr(paths->at[i], '/'), strrchr(path, '/')))
			return true;
	return false;
}

/* A line of ldd is "\tname => /path (0xaddress)" or "\t/path (0xaddress)". */
static int add_listed(struct names *paths, char *line, struct error *error)
{
	char *path = strchr(line, '/'), *address = strrchr(line, '(');

	if (strstr(line, "=> not found"))
		return error_set(error, -ENOENT, "rdma-core needs a library that is missing:%s",
				 line);
	if (*line != '\t' || !path || !address || address < path)
		return 0;
	address[-1] = '\0';
	if (!has_file_name(paths, path))
		names_add(paths, path);
	return 0;
}

int libraries_add_needed(struct names *paths, struct error *error)
{
	auto_free const char **argv = xcalloc(paths->count + 2, sizeof(*argv));
	auto_free char *first = xstrdup(paths->at[0]);
	auto_free char *search = xasprintf("LD_LIBRARY_PATH=%s", dirname(first));
	const char *const env[] = { search, "LC_ALL=C", "LD_PRELOAD=", NULL };
	auto_text output = { 0 };

	argv[0] = "ldd";
	memcpy(&argv[1], paths->at, paths->count * sizeof(*argv));

	int err = process_run(&(struct spawn){ .argv = argv, .env = env }, deadline_in(SECONDS(60)),
			      &output, error);

	for (char *rest = output.data, *line; !err && (line = strsep(&rest, "\n"));)
		err = add_listed(paths, line, error);
	return err;
}
