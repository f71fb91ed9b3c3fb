#include "host/kernel/content.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

#define CHUNK 65536

int content_hash(const char *path, uint64_t *hash)
{
	auto_fclose FILE *file = fopen(path, "re");
	char chunk[CHUNK];

	if (!file)
		return -errno;
	*hash = 0;
	for (size_t length; (length = fread(chunk, 1, sizeof(chunk), file));)
		*hash = XXH64(chunk, length, *hash);
	return ferror(file) ? -EIO : 0;
}

static int copy_bytes(int in, int out)
{
	char chunk[CHUNK];

	for (;;) {
		ssize_t length = TEMP_FAILURE_RETRY(read(in, chunk, sizeof(chunk)));

		if (length <= 0)
			return length ? -errno : 0;

		int err = file_write_fd(out, chunk, (size_t)length);

		if (err)
			return err;
	}
}

int content_copy(const char *from, const char *to, struct error *error)
{
	auto_close int in = open(from, O_RDONLY | O_CLOEXEC);
	auto_free char *folder = xstrdup(to);
	struct stat status;

	if (in < 0 || fstat(in, &status))
		return error_file(error, -errno, "read", from);

	const char *parent = dirname(folder);
	int err = dir_exists(parent) ? 0 : dir_make(parent, error);

	if (err)
		return err;

	auto_close int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				  status.st_mode & S_IXUSR ? 0777 : 0666);

	err = out < 0 ? -errno : copy_bytes(in, out);
	return err ? error_file(error, err, "write", to) : 0;
}
