#include "host/kernel/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#define CHUNK 65536
#define LARGEST_CONTROL (1U << 20)
/* No entry may be written outside the folder. */
#define EXTRACT_FLAGS \
	(ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NODOTDOT)

/* A tarball, which is either the file itself or a member of a Debian package. */
struct tarball {
	struct archive *package;
	struct archive *entries;
	char chunk[CHUNK];
};

static void archive_indirect(struct archive **archive)
{
	archive_free(*archive);
}

static void tarball_close(struct tarball *tarball)
{
	archive_free(tarball->entries);
	archive_free(tarball->package);
}

static const char *reason(struct archive *archive)
{
	return archive_error_string(archive) ?: "it is damaged";
}

static la_ssize_t read_member(struct archive *entries, void *data, const void **bytes)
{
	struct tarball *tarball = data;
	la_ssize_t length = archive_read_data(tarball->package, tarball->chunk, CHUNK);

	if (length < 0)
		archive_set_error(entries, EINVAL, "%s", reason(tarball->package));
	*bytes = tarball->chunk;
	return length;
}

static bool find_member(struct archive *package, const char *path, const char *member)
{
	struct archive_entry *entry;

	archive_read_support_format_ar(package);
	if (archive_read_open_filename(package, path, CHUNK))
		return false;
	while (!archive_read_next_header(package, &entry))
		if (starts_with(archive_entry_pathname(entry) ?: "", member))
			return true;
	return false;
}

/* Opens the @member of a Debian package. Any other file is taken for a tarball itself. */
static bool tarball_open(struct tarball *tarball, const char *path, const char *member)
{
	tarball->package = archive_read_new();
	tarball->entries = archive_read_new();
	archive_read_support_filter_all(tarball->entries);
	archive_read_support_format_tar(tarball->entries);
	if (find_member(tarball->package, path, member))
		return !archive_read_open(tarball->entries, tarball, NULL, read_member, NULL);
	return !archive_read_open_filename(tarball->entries, path, CHUNK);
}

static void move_entry(struct archive_entry *entry, const char *dir)
{
	auto_free char *path = path_join(dir, archive_entry_pathname(entry) ?: "");
	const char *target = archive_entry_hardlink(entry);

	archive_entry_copy_pathname(entry, path);
	if (target) {
		auto_free char *moved = path_join(dir, target);

		archive_entry_copy_hardlink(entry, moved);
	}
}

/* Tells a fault of the disk from a fault of the archive. */
static int unpack_failure(struct archive *entries, const char *path, const char *dir,
			  struct error *error)
{
	int number = archive_errno(entries);

	if (number == ENOSPC || number == EDQUOT || number == EROFS)
		return error_file(error, -number, "write", dir);
	return error_set(error, -EINVAL, "cannot unpack %s: %s", path, reason(entries));
}

static int extract(const char *path, const char *dir, struct error *error)
{
	AUTO(tarball_close) struct tarball tarball = { 0 };
	AUTO(archive_indirect) struct archive *disk = archive_write_disk_new();
	struct archive_entry *entry;

	archive_write_disk_set_options(disk, EXTRACT_FLAGS);
	if (!tarball_open(&tarball, path, "data.tar"))
		return unpack_failure(tarball.entries, path, dir, error);
	for (;;) {
		int status = archive_read_next_header(tarball.entries, &entry);

		if (status == ARCHIVE_EOF)
			return 0;
		/* A warning is about a name that the locale cannot show. */
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return unpack_failure(tarball.entries, path, dir, error);
		move_entry(entry, dir);
		if (archive_read_extract2(tarball.entries, entry, disk))
			return unpack_failure(tarball.entries, path, dir, error);
	}
}

int unpack_archives(const struct names *archives, const char *dir, struct error *error)
{
	auto_free char *draft = path_draft(dir);
	int err = dir_make(draft, error);

	for (size_t i = 0; !err && i < archives->count; i++)
		err = extract(archives->at[i], draft, error);
	/* Another process may have unpacked the same archives meanwhile. */
	if (!err && rename(draft, dir) && errno != ENOTEMPTY)
		err = error_file(error, -errno, "write", dir);
	dir_remove(draft);
	return err;
}

int unpack_archive(const char *archive, const char *dir, struct error *error)
{
	auto_names archives = { 0 };

	names_add(&archives, archive);
	return unpack_archives(&archives, dir, error);
}

static bool read_entry(struct archive *reader, size_t limit, struct text *content)
{
	char chunk[CHUNK];
	la_ssize_t length;

	while ((length = archive_read_data(reader, chunk, CHUNK)) > 0 && content->length < limit)
		text_add(content, chunk, (size_t)length);
	return length == 0;
}

int unpack_file(const char *path, struct text *content, struct error *error)
{
	AUTO(archive_indirect) struct archive *reader = archive_read_new();
	struct archive_entry *entry;

	archive_read_support_filter_all(reader);
	archive_read_support_format_raw(reader);
	if (archive_read_open_filename(reader, path, CHUNK) ||
	    archive_read_next_header(reader, &entry) || !read_entry(reader, SIZE_MAX, content))
		return error_set(error, -EIO, "cannot read %s: %s", path, reason(reader));
	return 0;
}

bool unpack_control(const char *path, struct text *control)
{
	AUTO(tarball_close) struct tarball tarball = { 0 };
	struct archive_entry *entry;

	if (!tarball_open(&tarball, path, "control.tar") || archive_file_count(tarball.package) < 1)
		return false;
	while (!archive_read_next_header(tarball.entries, &entry))
		if (streq(basename(archive_entry_pathname(entry) ?: ""), "control"))
			return read_entry(tarball.entries, LARGEST_CONTROL, control);
	return false;
}
