/* The process's descriptors. */
#include <dirent.h>

static long count_fds(void)
{
	DIR *dir = opendir("/proc/self/fd");
	long count = -3; /* ".", ".." and the listing's own */

	if (!dir)
		GIVE_UP("/proc/self/fd: %m");
	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}
