#include "host/kernel/package.h"

#include <archive.h>
#include <errno.h>

#include "base/file.h"
#include "base/process.h"

char *package_behind(const char *name)
{
	static const char label[] = "Depends: ";
	const char *const argv[] = { "apt-cache", "depends", "--important", name, NULL };
	const char *const env[] = { "LC_ALL=C", NULL };
	auto_text output = { 0 };
	struct error ignored;

	if (process_run(&(struct spawn){ .argv = argv, .env = env }, deadline_in(SECONDS(60)),
			&output, &ignored))
		return NULL;

	const char *found = strstr(text_str(&output), label);

	if (!found)
		return NULL;
	found += strlen(label);
	return xasprintf("%.*s", (int)strcspn(found, " \n"), found);
}

char *package_download(const char *name, const char *dir, struct error *error)
{
	const char *const argv[] = { "apt-get", "-q", "download", name, NULL };
	auto_text output = { 0 };

	if (dir_make(dir, error))
		return NULL;
	if (process_run(&(struct spawn){ .argv = argv, .dir = dir }, deadline_in(SECONDS(1800)),
			&output, error)) {
		error_format(error, "cannot download %s (try 'apt-get update' first): %s", name,
			     error->text);
		return NULL;
	}

	char *path = path_newest(dir, "*.deb");

	if (!path)
		error_format(error, "apt-get left no package %s in %s", name, dir);
	return path;
}

int package_unpack(const char *archive, const char *dir, struct error *error)
{
	auto_free char *draft = path_draft(dir);
	auto_free char *source = realpath(archive, NULL);

	if (!source)
		return error_file(error, -errno, "read", archive);

	const char *const deb[] = { "dpkg-deb", "--extract", source, ".", NULL };
	const char *const tar[] = { "tar", "--no-same-owner", "-xf", source, NULL };
	const struct spawn spawn = { .argv = ends_with(archive, ".deb") ? deb : tar, .dir = draft };
	auto_text output = { 0 };
	int err = dir_make(draft, error);

	if (!err && (err = process_run(&spawn, deadline_in(SECONDS(1800)), &output, error)))
		error_format(error, "cannot unpack %s into %s: %s", archive, dir, error->text);
	/* Another process may have unpacked the same archive meanwhile. */
	if (!err && rename(draft, dir) && errno != ENOTEMPTY)
		err = error_file(error, -errno, "write", dir);
	dir_remove(draft);
	return err;
}

int package_read_file(const char *path, struct text *content, struct error *error)
{
	struct archive *reader = archive_read_new();
	struct archive_entry *entry;
	la_ssize_t length = -1;
	char chunk[1 << 16];

	archive_read_support_filter_all(reader);
	archive_read_support_format_raw(reader);
	if (!archive_read_open_filename(reader, path, sizeof(chunk)) &&
	    !archive_read_next_header(reader, &entry))
		while ((length = archive_read_data(reader, chunk, sizeof(chunk))) > 0)
			text_add(content, chunk, (size_t)length);
	if (length < 0)
		error_format(error, "cannot read %s: %s", path, archive_error_string(reader));
	archive_read_free(reader);
	return length < 0 ? -EIO : 0;
}
