#include "host/campaign/capacity.h"

#include <sched.h>

#include "base/file.h"

/* QEMU's translated code, and a worker. */
#define OVERHEAD_MIB 384

static struct text read_small(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);
	struct text text = { 0 };
	struct error ignored;

	file_read(path, 1 << 16, &text, &ignored);
	return text;
}

/* A limit of "max" reads as 0. */
static void apply_limits(struct capacity *capacity, const char *group)
{
	auto_text cpu = read_small(group, "cpu.max"), memory = read_small(group, "memory.max");
	char *rest;
	uint64_t quota = strtoull(text_str(&cpu), &rest, 10), period = strtoull(rest, NULL, 10);
	uint64_t bytes = strtoull(text_str(&memory), NULL, 10);

	if (quota && period)
		capacity->cores = (unsigned int)MIN(capacity->cores, quota / period);
	if (bytes)
		capacity->memory_mib = MIN(capacity->memory_mib, bytes >> 20);
}

struct capacity capacity_read(const char *root)
{
	auto_text memory = read_small(root, "proc/meminfo");
	auto_text groups = read_small(root, "proc/self/cgroup");
	const char *available = strstr(text_str(&memory), "MemAvailable:");
	const char *own = strstr(text_str(&groups), "0::") ?: "0::";
	auto_free char *group =
		xasprintf("%s/sys/fs/cgroup%.*s", root, (int)strcspn(own + 3, "\n"), own + 3);
	cpu_set_t allowed;
	struct capacity capacity = {
		.cores = sched_getaffinity(0, sizeof(allowed), &allowed) ?
				 1 :
				 (unsigned int)CPU_COUNT(&allowed),
		.memory_mib = available ? strtoull(strchr(available, ':') + 1, NULL, 10) >> 10 : 0,
	};

	for (; strlen(group) >= strlen(root) + strlen("/sys/fs/cgroup");
	     *strrchr(group, '/') = '\0')
		apply_limits(&capacity, group);
	return capacity;
}

unsigned int capacity_guests(struct capacity capacity, unsigned int guest_mib)
{
	uint64_t fit = capacity.memory_mib / (guest_mib + OVERHEAD_MIB);

	return (unsigned int)MAX(MIN(capacity.cores, MAX(fit, 1) - 1), 1);
}
