/* The descriptors of this process. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "guest/oracle/oracle.h"

/* The next descriptor's name, or NULL. Skips the descriptor of the listing itself. */
static const char *next_fd(DIR *dir)
{
	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_name[0] != '.' && strtol(entry->d_name, NULL, 10) != dirfd(dir))
			return entry->d_name;
	return NULL;
}

static uint64_t digest(void)
{
	struct stat status;

	/* Since Linux 6.2 the folder's size is the number of descriptors, and is cheaper to get. */
	if (!stat("/proc/self/fd", &status) && status.st_size)
		return (uint64_t)status.st_size;

	auto_closedir DIR *dir = opendir("/proc/self/fd");
	uint64_t digest = 0;

	for (const char *name; (name = next_fd(dir));)
		digest = hash_string(digest, name);
	return digest;
}

static void list(struct census *census)
{
	auto_closedir DIR *dir = opendir("/proc/self/fd");

	for (const char *name; (name = next_fd(dir));) {
		char target[sizeof(census->items->what)] = "";

		if (readlinkat(dirfd(dir), name, target, sizeof(target) - 1) <= 0)
			continue;
		/* A descriptor stays the same one when its device is removed. */
		if (starts_with(target, "/dev/") && ends_with(target, " (deleted)"))
			*strrchr(target, ' ') = '\0';
		census_add(census, "fd", hash_string(hash_string(0, name), target), target);
	}
}

ORACLE(fd, .digest = digest, .list = list);
