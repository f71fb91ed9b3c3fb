#include "host/kernel/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "host/kernel/content.h"
#include "host/kernel/steps.h"

/* One name, in the source and in the copy. A mode of 0 means that it is not there. */
struct pair {
	const char *name;
	char *from, *to;
	struct stat original, copy;
};

static void pair_free(struct pair *pair)
{
	free(pair->from);
	free(pair->to);
}

static int compare_stamps(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static uint64_t hash_status(uint64_t seed, const struct stat *status)
{
	const int64_t fields[] = { (int64_t)status->st_ino, status->st_size,
				   status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
				   status->st_ctim.tv_sec,  status->st_ctim.tv_nsec };

	return XXH64(fields, sizeof(fields), seed);
}

/* Changes whenever either file does. */
static uint64_t stamp_pair(const struct pair *pair)
{
	return hash_status(hash_status(hash_string(0, pair->to), &pair->original), &pair->copy);
}

static bool same_file(const struct mirror *mirror, const struct pair *pair)
{
	uint64_t stamp = stamp_pair(pair), original, copy;

	if (mirror->known.count &&
	    bsearch(&stamp, mirror->known.at, mirror->known.count, sizeof(stamp), compare_stamps))
		return true;
	return pair->original.st_size == pair->copy.st_size &&
	       !((pair->original.st_mode ^ pair->copy.st_mode) & S_IXUSR) &&
	       !content_hash(pair->from, &original) && !content_hash(pair->to, &copy) &&
	       original == copy;
}

/* Files left by a build inside the source tree must not be copied as if they were source. */
static bool is_build_product(const struct pair *pair)
{
	static const char *const patterns[] = {
		"*/include/config", "*/include/generated", "*/.config",	       "*/.*.cmd",
		"*/.tmp_*",	    "*/vmlinux",	   "*/Module.symvers", "*.mod.c",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], pair->from, 0) == 0)
			return true;

	/* Beside each file that it makes, Kbuild writes a .NAME.cmd. */
	int folder = (int)(strlen(pair->from) - strlen(pair->name));
	auto_free char *command = xasprintf("%.*s.%s.cmd", folder, pair->from, pair->name);

	return file_exists(command);
}

static bool is_source(const struct mirror *mirror, const struct pair *pair)
{
	mode_t mode = pair->original.st_mode;

	if (streq(pair->name, ".git") || streq(pair->from, mirror->avoid))
		return false;
	if (mirror->built_in_place && is_build_product(pair))
		return false;
	if (!S_ISDIR(mode))
		return S_ISREG(mode) || S_ISLNK(mode);

	auto_free char *sign_of_build_folder = xasprintf("%s/.config", pair->from);

	return !file_exists(sign_of_build_folder);
}

static int remove_copy(struct mirror *mirror, struct pair *pair, struct error *error)
{
	struct displaced displaced = { .modified = pair->copy.st_mtim };

	if (!pair->copy.st_mode)
		return 0;
	if (S_ISREG(pair->copy.st_mode) && content_hash(pair->to, &displaced.content) == 0) {
		displaced.path = xstrdup(pair->to);
		*APPEND(mirror->displaced, mirror->displaced_count) = displaced;
	}
	pair->copy.st_mode = 0;
	return remove(pair->to) ? error_file(error, -errno, "remove", pair->to) : 0;
}

static int update_file(struct mirror *mirror, struct pair *pair, struct error *error)
{
	if (!pair->copy.st_mode || !same_file(mirror, pair)) {
		int err = remove_copy(mirror, pair, error);

		err = err ?: content_copy(pair->from, pair->to, error);
		if (err)
			return err;
		if (lstat(pair->to, &pair->copy))
			return error_file(error, -errno, "read", pair->to);
	}
	/* File times are coarse: a second edit of a fresh file might leave its stamp as it is. */
	if (pair->original.st_ctime < time(NULL) - 1)
		*APPEND(mirror->current.at, mirror->current.count) = stamp_pair(pair);
	return 0;
}

static int update_link(struct mirror *mirror, struct pair *pair, struct error *error)
{
	char target[PATH_MAX] = "";
	int err = remove_copy(mirror, pair, error);

	if (err)
		return err;
	if (readlink(pair->from, target, sizeof(target) - 1) < 0 || symlink(target, pair->to))
		return error_file(error, -errno, "copy", pair->from);
	return 0;
}

static int update_dir(struct mirror *mirror, const char *from, const char *to, struct error *error);

/* @from_dir is NULL for what only the copy has. */
static int update_entry(struct mirror *mirror, const char *from_dir, const char *to_dir,
			const char *name, struct error *error)
{
	AUTO(pair_free) struct pair pair = { .name = name };
	int err = 0;

	pair.to = path_join(to_dir, name);
	pair.from = from_dir ? path_join(from_dir, name) : NULL;
	if (lstat(pair.to, &pair.copy))
		pair.copy.st_mode = 0;
	if (!pair.from || lstat(pair.from, &pair.original) || !is_source(mirror, &pair))
		pair.original.st_mode = 0;

	if ((pair.original.st_mode ^ pair.copy.st_mode) & S_IFMT) {
		if (S_ISDIR(pair.copy.st_mode))
			err = update_dir(mirror, NULL, pair.to, error);
		err = err ?: remove_copy(mirror, &pair, error);
	}
	if (err || !pair.original.st_mode)
		return err;
	if (S_ISREG(pair.original.st_mode))
		return update_file(mirror, &pair, error);
	if (S_ISLNK(pair.original.st_mode))
		return update_link(mirror, &pair, error);
	if (!pair.copy.st_mode && mkdir(pair.to, 0777))
		return error_file(error, -errno, "make the folder", pair.to);
	return update_dir(mirror, pair.from, pair.to, error);
}

/* Unlike dir_list(), with hidden files, which a patch may touch. */
static int list_all(const char *path, struct names *names, struct error *error)
{
	auto_closedir DIR *dir = opendir(path);

	if (!dir)
		return error_file(error, -errno, "read", path);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, "..") &&
		    !starts_with(entry->d_name, OBJECTS_PREFIX))
			names_add(names, entry->d_name);
	return 0;
}

static int update_dir(struct mirror *mirror, const char *from, const char *to, struct error *error)
{
	auto_names wanted = { 0 };
	auto_names present = { 0 };
	int err = list_all(to, &present, error);

	if (!err && from)
		err = list_all(from, &wanted, error);
	for (size_t i = 0; !err && i < present.count; i++)
		if (!names_contain(&wanted, present.at[i]))
			err = update_entry(mirror, NULL, to, present.at[i], error);
	for (size_t i = 0; !err && i < wanted.count; i++)
		err = update_entry(mirror, from, to, wanted.at[i], error);
	return err;
}

/* Without the stamps every file is compared, which is only slower. */
static void load_stamps(struct mirror *mirror)
{
	auto_text bytes = { 0 };
	struct error ignored;

	if (file_read(mirror->stamp_file, KBUILD_FILE_LIMIT, &bytes, &ignored))
		return;
	mirror->known.count = bytes.length / sizeof(uint64_t);
	mirror->known.at = xcalloc(mirror->known.count + 1, sizeof(uint64_t));
	memcpy(mirror->known.at, text_str(&bytes), mirror->known.count * sizeof(uint64_t));
}

int mirror_update(struct mirror *mirror, struct error *error)
{
	auto_free char *config = xasprintf("%s/.config", mirror->from);
	auto_free char *generated = xasprintf("%s/include/config", mirror->from);
	struct stamps *current = &mirror->current;

	mirror->built_in_place = file_exists(config) || file_exists(generated);
	load_stamps(mirror);

	int err = update_dir(mirror, mirror->from, mirror->to, error);

	if (err || !current->count)
		return err;
	qsort(current->at, current->count, sizeof(*current->at), compare_stamps);
	return file_write(mirror->stamp_file, (const char *)current->at,
			  current->count * sizeof(*current->at), error);
}

void mirror_restore_times(const struct mirror *mirror)
{
	for (size_t i = 0; i < mirror->displaced_count; i++) {
		const struct displaced *file = &mirror->displaced[i];
		const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, file->modified };
		uint64_t content;

		if (content_hash(file->path, &content) == 0 && content == file->content)
			utimensat(AT_FDCWD, file->path, times, AT_SYMLINK_NOFOLLOW);
	}
}

void mirror_free(struct mirror *mirror)
{
	for (size_t i = 0; i < mirror->displaced_count; i++)
		free(mirror->displaced[i].path);
	free(mirror->displaced);
	free(mirror->known.at);
	free(mirror->current.at);
}
