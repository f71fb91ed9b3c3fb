#include "guest/world/probe.h"

#include <fcntl.h>
#include <sys/mman.h>

_Static_assert(PROBE_EDGES == KERNEL_EDGES, "the report holds the probe's edges as they are");

struct probe_area *probe_area(void)
{
	static struct probe_area *area;

	if (!area) {
		auto_close int fd = open(PROBE_DEVICE, O_RDWR | O_CLOEXEC);

		area = mmap(NULL, sizeof(*area), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	}
	return area != MAP_FAILED && area->version == PROBE_VERSION ? area : NULL;
}

void probe_reset(void)
{
	struct probe_area *area = probe_area();

	if (!area)
		return;
	area->task.armed = area->background.armed = 0;
	memset(&area->coverage, 0, sizeof(area->coverage));
}

void probe_report_coverage(struct wire *wire)
{
	const struct probe_area *area = probe_area();
	uint32_t *logged = &wire->turns.blocks_logged;

	wire->report.head.has_edges = area != NULL;
	if (!area)
		return;
	memcpy(wire->report.edges, area->coverage.edges, sizeof(wire->report.edges));
	while (*logged < MIN(area->blocks.count, PROBE_MOST_BLOCKS) && area->blocks.places[*logged])
		place_log_add(&wire->reached, area->blocks.places[(*logged)++]);
}
