/* What the files under /proc/self tell. */
#include <stdio.h>

static long count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	long count = 0;

	if (!maps)
		GIVE_UP("/proc/self/maps: %m");
	while (fgets(line, sizeof(line), maps))
		count += !!strstr(line, "/dev/infiniband/");
	fclose(maps);
	return count;
}

static long count_pinned(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[512];
	long kib = 0;

	if (!status)
		GIVE_UP("/proc/self/status: %m");
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, "VmPin:", 6) == 0)
			kib = atol(line + 6);
	fclose(status);
	return kib;
}
