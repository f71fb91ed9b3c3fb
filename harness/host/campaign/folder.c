#include "host/campaign/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void note_passed_over(struct names *noted, const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);

	if (names_contain(noted, path))
		return;
	names_add(noted, path);
	notice("passing over %s: it is a link, a special file or of the wrong type", path);
}

static int pass_over(const struct folder *folder, const char *name)
{
	note_passed_over(folder->noted, folder->path, name);
	return -EINVAL;
}

int folder_open(const char *path, struct names *noted, struct folder *folder, struct error *error)
{
	int err = dir_make(path, error);

	if (err)
		return err;
	*folder = (struct folder){ .path = xstrdup(path), .noted = noted };
	folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return folder->fd < 0 ? error_file(error, -errno, "read", path) : 0;
}

int folder_enter(const struct folder *parent, const char *name, struct folder *child)
{
	*child = (struct folder){ .path = path_join(parent->path, name), .noted = parent->noted };
	child->fd = openat(parent->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (child->fd >= 0)
		return 0;
	return errno == ENOTDIR || errno == ELOOP ? pass_over(parent, name) : -errno;
}

int folder_make(const struct folder *parent, const char *name, struct folder *child,
		struct error *error)
{
	int made = mkdirat(parent->fd, name, 0777) ? -errno : 0;
	int err = folder_enter(parent, name, child);

	if (err == -ENOENT && made)
		return error_file(error, made, "make the folder", child->path);
	return err ? error_file(error, err, "read", child->path) : 0;
}

void folder_close(struct folder *folder)
{
	close_indirect(&folder->fd);
	free(TAKE(folder->path));
}

struct names folder_list(const struct folder *folder)
{
	struct names names = { 0 };
	struct dirent **entries = NULL;
	int count = scandirat(folder->fd, ".", &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		auto_free struct dirent *entry = entries[i];

		if (entry->d_name[0] == '.')
			continue;
		/* An entry of unknown type is checked when it is opened. */
		if (entry->d_type != DT_REG && entry->d_type != DT_DIR &&
		    entry->d_type != DT_UNKNOWN)
			pass_over(folder, entry->d_name);
		names_add(&names, entry->d_name);
	}
	free(entries);
	return names;
}

int folder_check_file(const struct folder *folder, const char *name)
{
	struct stat status;

	if (folder->fd < 0)
		return -ENOENT;
	if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW))
		return -errno;
	return S_ISREG(status.st_mode) ? 0 : pass_over(folder, name);
}

int folder_read(const struct folder *folder, const char *name, size_t limit, struct text *text)
{
	/* The type is checked first, because merely opening a device can have an effect. */
	return folder_check_file(folder, name) ?: file_read_plain_at(folder->fd, name, limit, text);
}

int folder_write(const struct folder *folder, const char *name, const struct text *text,
		 struct error *error)
{
	auto_free char *draft = path_draft(name), *path = path_join(folder->path, name);
	auto_close int fd =
		openat(folder->fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int err = fd < 0 ? -errno : file_write_fd(fd, text_str(text), text->length);

	if (!err && (fsync(fd) || renameat(folder->fd, draft, folder->fd, name)))
		err = -errno;
	if (err) {
		unlinkat(folder->fd, draft, 0);
		return error_file(error, err, "write", path);
	}
	/* Some file systems cannot sync a directory; the file is in place either way. */
	fsync(folder->fd);
	return 0;
}
