/* What the process has mapped from RDMA devices: the queues that it shares with the kernel. */
#include "base/file.h"
#include "base/hash.h"
#include "guest/kcore/process.h"
#include "guest/kcore/names.h"
#include "guest/oracle/oracle.h"

static int start(struct error *error)
{
	return process_record_start(error) ?: KERNEL_NAMES_FIND(error, KERNEL_MM_MAP_COUNT);
}

static void list(struct census *census)
{
	auto_text maps = { 0 };
	struct error ignored;

	file_read("/proc/self/maps", 64 << 20, &maps, &ignored);
	for (const char *at = text_str(&maps); (at = strstr(at, "/dev/infiniband/")); at++) {
		const char *line = memrchr(maps.data, '\n', (size_t)(at - maps.data)) ?: maps.data;
		char path[sizeof(census->items->what)];

		SET_TEXT(path, "%.*s", (int)strcspn(at, " \n"), at);
		census_add(census, "mapping", XXH64(line, (size_t)(at - line), 0), path);
	}
}

/* Reading the maps is slow, so it is done only when their number has changed. */
static uint64_t digest(void)
{
	static uint64_t known_total, of_devices;
	kernel_address memory = process_memory(oracles_watched());
	uint32_t total = (uint32_t)kernel_int32(memory, KERNEL_MM_MAP_COUNT);
	auto_census mappings = { 0 };

	if (total != known_total) {
		list(&mappings);
		known_total = total;
		of_devices = mappings.count;
	}
	return of_devices;
}

ORACLE(mapping, .start = start, .digest = digest, .list = list);
