#include "host/kernel/package.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "host/kernel/unpack.h"

#define SEPARATOR ':'
#define UNSIGNED "-unsigned"

/* What a package is, by its name: linux-KIND-RELEASE. */
struct part {
	const char *kind;
	char release[128];
};

static bool is_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

static bool parse_name(char *name, struct part *part)
{
	static const char *const kinds[] = { "linux-image-", "linux-base-", "linux-binary-",
					     "linux-modules-", "linux-modules-extra-" };
	char *mark = strstr(name, UNSIGNED);

	if (mark)
		memmove(mark, mark + strlen(UNSIGNED), strlen(mark + strlen(UNSIGNED)) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!starts_with(name, kinds[i]) || !isdigit((unsigned char)name[strlen(kinds[i])]))
			continue;
		part->kind = kinds[i];
		SET_TEXT(part->release, "%s", name + strlen(kinds[i]));
		return !ends_with(name, "-dbg");
	}
	return false;
}

/* False if the file is no package of a kernel. Its own name may have been changed. */
static bool read_part(const char *path, struct part *part)
{
	auto_text control = { 0 };
	char name[128];

	text_puts(&control, "\n");
	if (!is_file(path) || !unpack_control(path, &control))
		return false;
	return sscanf(strstr(control.data, "\nPackage:") ?: "", " Package: %127s", name) == 1 &&
	       parse_name(name, part);
}

/* Two packages of one kind are two kernels, such as builds with and without a patch. */
static bool completes(const char *entry, const struct part *part)
{
	auto_names files = package_split(entry);
	struct part other;

	for (size_t i = 0; i < files.count; i++)
		if (!read_part(files.at[i], &other) || other.kind == part->kind ||
		    !streq(other.release, part->release))
			return false;
	return true;
}

const char *package_join(struct names *kernels, const char *path)
{
	struct part part;

	for (size_t i = read_part(path, &part) ? kernels->count : 0; i--;) {
		if (!completes(kernels->at[i], &part))
			continue;

		auto_free char *earlier = kernels->at[i];

		return kernels->at[i] = xasprintf("%s%c%s", earlier, SEPARATOR, path);
	}
	names_add(kernels, path);
	return kernels->at[kernels->count - 1];
}

/* A path may have colons of its own, so only one that follows a file's path separates. */
struct names package_split(const char *entry)
{
	struct names files = { 0 };

	for (const char *end = entry; !file_exists(entry) && (end = strchr(end, SEPARATOR));
	     end++) {
		auto_free char *path = xasprintf("%.*s", (int)(end - entry), entry);

		if (is_file(path)) {
			names_add(&files, path);
			entry = end + 1;
		}
	}
	names_add(&files, entry);
	return files;
}

int package_list(const char *dir, struct names *files, struct error *error)
{
	auto_names names = { 0 }, kernels = { 0 };
	struct part part;

	dir_list(dir, &names);
	for (size_t i = 0; i < names.count; i++) {
		auto_free char *path = path_join(dir, names.at[i]);

		if (ends_with(path, ".deb") && read_part(path, &part)) {
			names_add(files, path);
			package_join(&kernels, path);
		}
	}
	if (kernels.count > 1)
		return error_set(
			error, -EINVAL,
			"%s has packages of several kernels, such as %s and %s; give each package of one of them as a --kernel",
			dir, kernels.at[0], kernels.at[1]);
	return 0;
}

int package_unpack(const struct names *files, char **dir, struct error *error)
{
	auto_free char *cache = path_cache("packages", error);
	uint64_t key = 0;

	if (!cache)
		return -EIO;
	for (size_t i = 0; i < files->count; i++) {
		struct stat status;

		if (stat(files->at[i], &status)) {
			error_file(error, -errno, "read the kernel", files->at[i]);
			return -EINVAL;
		}
		/* A sum, so that the order does not matter. */
		key += hash_number(hash_string((uint64_t)status.st_size, basename(files->at[i])),
				   (uint64_t)status.st_mtime);
	}
	*dir = xasprintf("%s/%016" PRIx64, cache, key);
	return dir_exists(*dir) ? 0 : unpack_archives(files, *dir, error);
}
