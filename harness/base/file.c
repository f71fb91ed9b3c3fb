#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <pwd.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define OLDEST_DRAFT_SECONDS 600

int file_read_fd(int fd, size_t limit, struct text *text)
{
	char chunk[16384];

	for (size_t total = 0; total <= limit;) {
		ssize_t length = read(fd, chunk, sizeof(chunk));

		if (length < 0 && errno == EINTR)
			continue;
		if (length <= 0)
			return length ? -errno : 0;
		text_add(text, chunk, (size_t)length);
		total += (size_t)length;
	}
	return -EFBIG;
}

int file_read(const char *path, size_t limit, struct text *text, struct error *error)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err = fd < 0 ? -errno : file_read_fd(fd, limit, text);

	return err ? error_file(error, err, "read", path) : 0;
}

int file_read_plain(const char *path, size_t limit, struct text *text)
{
	return file_read_plain_at(AT_FDCWD, path, limit, text);
}

int file_read_plain_at(int dir, const char *path, size_t limit, struct text *text)
{
	auto_close int fd = openat(dir, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return errno == ELOOP ? -EINVAL : -errno;
	return fstat(fd, &status) || !S_ISREG(status.st_mode) ? -EINVAL :
								file_read_fd(fd, limit, text);
}

int file_write_fd(int fd, const char *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, bytes + done, length - done);

		if (written < 0 && errno != EINTR)
			return -errno;
		done += (size_t)MAX(written, 0);
	}
	return 0;
}

static int write_to(const char *path, int flags, const char *bytes, size_t length)
{
	auto_close int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
	int err = fd < 0 ? -errno : file_write_fd(fd, bytes, length);

	if (!err && (flags & O_CREAT) && fsync(fd))
		return -errno;
	return err;
}

int path_publish(const char *draft, const char *path)
{
	auto_free char *copy = xstrdup(path);

	if (rename(draft, path))
		return -errno;

	auto_close int dir = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* Some file systems cannot sync a directory; the rename has succeeded either way. */
	fsync(dir);
	return 0;
}

static int replace_file(const char *path, const char *bytes, size_t length)
{
	auto_free char *target = realpath(path, NULL);
	auto_free char *draft = path_draft(target ? target : path);
	int err = write_to(draft, O_CREAT | O_EXCL, bytes, length);

	err = err ?: path_publish(draft, target ? target : path);
	if (err)
		unlink(draft);
	return err;
}

int file_write(const char *path, const char *bytes, size_t length, struct error *error)
{
	struct stat status;
	/* A device or a pipe, such as /dev/stdout, is written in place and never replaced. */
	bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
	int err = special ? write_to(path, 0, bytes, length) : replace_file(path, bytes, length);

	return err ? error_file(error, err, "write", path) : 0;
}

int file_set(const char *path, const char *value)
{
	return write_to(path, 0, value, strlen(value));
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

int file_try_lock(const char *path, struct error *error)
{
	auto_close int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB))
		return error_file(error, -errno, fd < 0 ? "write" : "lock", path);
	return take_fd(&fd);
}

bool dir_exists(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int dir_make(const char *path, struct error *error)
{
	auto_free char *partial = xasprintf("%s/", path);

	for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		int err = mkdir(partial, 0777) ? -errno : 0;

		if (err && !dir_exists(partial))
			return error_file(error, err == -EEXIST ? -ENOTDIR : err, "make the folder",
					  partial);
		*slash = '/';
	}
	return 0;
}

static DIR *open_dir_at(int parent, const char *path, int flags)
{
	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);

	return fd < 0 ? NULL : fdopendir(fd);
}

int dir_remove_at(int parent, const char *path)
{
	auto_closedir DIR *dir = open_dir_at(parent, path, O_NOFOLLOW);
	int err = 0;

	for (const struct dirent *entry; !err && dir && (entry = readdir(dir));)
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			err = dir_remove_at(dirfd(dir), entry->d_name);
	if (!err && unlinkat(parent, path, dir ? AT_REMOVEDIR : 0) && errno != ENOENT)
		return -errno;
	return err;
}

int dir_remove(const char *path)
{
	return dir_remove_at(AT_FDCWD, path);
}

char *path_join(const char *dir, const char *name)
{
	return xasprintf("%s/%s", dir, name);
}

char *path_draft(const char *path)
{
	/* The pid alone is not unique when several machines share a folder. */
	static uint32_t mark;
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;

	return xasprintf("%.*s.%s.draft-%d-%x", (int)(name - path), path, name, getpid(),
			 mark ?: (mark = arc4random() | 1));
}

void dir_remove_drafts_at(int parent, const char *path)
{
	auto_closedir DIR *dir = open_dir_at(parent, path, 0);
	struct stat status;

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *mark = *entry->d_name == '.' ? strstr(entry->d_name, ".draft-") : NULL;

		/* The pid says nothing about a writer on another machine, so the age counts too. */
		if (mark && kill((pid_t)strtol(strchr(mark, '-') + 1, NULL, 10), 0) &&
		    errno == ESRCH &&
		    !fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
		    time(NULL) - status.st_mtime > OLDEST_DRAFT_SECONDS)
			dir_remove_at(dirfd(dir), entry->d_name);
	}
}

void dir_remove_drafts(const char *path)
{
	dir_remove_drafts_at(AT_FDCWD, path);
}

char *path_newest(const char *dir, const char *pattern)
{
	auto_text full = { 0 };
	const char *best = NULL;
	glob_t found;

	for (const char *at = dir; *at; at++)
		text_printf(&full, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
	text_printf(&full, "/%s", pattern);
	if (glob(full.data, 0, NULL, &found))
		return NULL;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!best || strverscmp(found.gl_pathv[i], best) > 0)
			best = found.gl_pathv[i];

	char *path = best ? xstrdup(best) : NULL;

	globfree(&found);
	return path;
}

static const char *home_dir(void)
{
	const char *home = getenv("HOME");

	if (home && *home)
		return home;

	const struct passwd *user = getpwuid(getuid());

	return user ? user->pw_dir : "";
}

char *path_cache(const char *name, struct error *error)
{
	const char *base = getenv("XDG_CACHE_HOME");
	auto_free char *path = base && *base ? xasprintf("%s/rxefuzz/%s", base, name) :
					       xasprintf("%s/.cache/rxefuzz/%s", home_dir(), name);

	if (dir_make(path, error)) {
		error_format(error, "%s (XDG_CACHE_HOME sets where the cache is)", error->text);
		return NULL;
	}
	return realpath(path, NULL);
}

char *path_own_program(const char *name, struct error *error)
{
	static const char *const places[] = { ".", "../libexec/rxefuzz", "../share/rxefuzz",
					      "../../share/rxefuzz" };
	auto_free char *self = realpath("/proc/self/exe", NULL);
	const char *dir = self ? dirname(self) : ".";

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		auto_free char *path = xasprintf("%s/%s/%s", dir, places[i], name);

		if (file_exists(path))
			return realpath(path, NULL);
	}
	error_format(error, "%s is missing from %s; build or install rxefuzz again", name, dir);
	return NULL;
}

int dir_list(const char *path, struct names *names)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			names_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

static time_t time_of(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);
	struct stat status;

	return lstat(path, &status) ? 0 : status.st_mtime;
}

static int newest_first(const void *a, const void *b, void *dir)
{
	time_t left = time_of(dir, *(char *const *)a), right = time_of(dir, *(char *const *)b);

	return (left < right) - (left > right);
}

void dir_keep_newest(const char *dir, size_t most)
{
	auto_names names = { 0 };

	dir_list(dir, &names);
	if (names.count > most)
		qsort_r(names.at, names.count, sizeof(*names.at), newest_first, (char *)dir);
	for (size_t i = most; i < names.count; i++) {
		auto_free char *path = path_join(dir, names.at[i]);

		dir_remove(path);
	}
}
