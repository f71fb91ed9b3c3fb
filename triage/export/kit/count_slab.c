/* The kernel's slab caches. */
#include <glob.h>

/* The live objects in the caches that match. A cache counts exactly only once it is shrunk. */
static long count_slab(const char *caches)
{
	char path[256];
	long sum = 0, objects;
	glob_t found;

	snprintf(path, sizeof(path), "/sys/kernel/slab/%s", caches);
	if (glob(path, 0, NULL, &found))
		GIVE_UP("there is no %s", path);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		FILE *file;

		snprintf(path, sizeof(path), "%s/shrink", found.gl_pathv[i]);
		write_setting(path, "1");
		snprintf(path, sizeof(path), "%s/objects", found.gl_pathv[i]);
		file = fopen(path, "r");
		if (!file || fscanf(file, "%ld", &objects) != 1)
			GIVE_UP("%s: %m", path);
		fclose(file);
		sum += objects;
	}
	globfree(&found);
	return sum;
}
