#include "guest/world/probe.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "guest/world/module.h"

_Static_assert(PROBE_EDGES == KERNEL_EDGES, "the report holds the probe's edges as they are");

#define VERSION_2_SIZE offsetof(struct probe_area, task_site)

_Static_assert(offsetof(struct probe_area, modules) / 4096 == (VERSION_2_SIZE - 1) / 4096,
	       "version 1 can be mapped with the same number of pages");

/* Version 1 does not list its modules. It has these, in this order. */
static const char *const version_1_modules[PROBE_MOST_MODULES] = {
	"ib_core",     "ib_cm",	      "iw_cm",	     "rdma_cm",	    "rdma_ucm",
	"ib_uverbs",   "ib_umad",     "rdma_rxe",    "siw",	    "rtrs_core",
	"rtrs_client", "rtrs_server", "rnbd_client", "rnbd_server",
};

struct probe_area *probe_area(void)
{
	/* Each version has added to the end, and refuses a mapping beyond its own. */
	static const size_t sizes[] = { sizeof(struct probe_area),
					offsetof(struct probe_area, origins),
					offsetof(struct probe_area, calls),
					offsetof(struct probe_area, schedule), VERSION_2_SIZE };
	static struct probe_area *area;

	if (!area) {
		auto_close int fd = open(PROBE_DEVICE, O_RDWR | O_CLOEXEC);

		area = MAP_FAILED;
		for (size_t i = 0; area == MAP_FAILED && i < ARRAY_SIZE(sizes); i++)
			area = mmap(NULL, sizes[i], PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	}
	return area != MAP_FAILED && area->version <= PROBE_VERSION ? area : NULL;
}

bool probe_has_sites(void)
{
	return probe_area() && probe_area()->version >= 3;
}

bool probe_has_schedule(void)
{
	return probe_area() && probe_area()->version >= 4;
}

bool probe_has_calls(void)
{
	return probe_area() && probe_area()->version >= 5;
}

bool probe_has_origins(void)
{
	return probe_area() && probe_area()->version >= 8;
}

uint8_t probe_take_nearness(struct report *report)
{
	uint8_t nearness = probe_has_sites() ?
				   (uint8_t)__atomic_exchange_n(&probe_area()->targets.nearest, 0,
								__ATOMIC_RELAXED) :
				   0;

	report->head.nearness = MAX(report->head.nearness, nearness);
	return nearness;
}

void probe_reset(void)
{
	struct probe_area *area = probe_area();

	if (!area)
		return;
	area->task.armed = area->background.armed = 0;
	memset(&area->coverage, 0, sizeof(area->coverage));
	if (probe_has_sites())
		area->targets.nearest = 0;
	for (size_t i = 0; probe_has_calls() && i < PROBE_CALLS; i++)
		area->calls[i].fault.armed = 0;
}

uint32_t probe_host_place(uint32_t place)
{
	/* For each of the probe's modules, the place of its start. */
	static uint32_t starts[PROBE_MOST_MODULES];
	const struct probe_area *area = probe_area();
	size_t index = place_unit(place);

	if (index >= PROBE_MOST_MODULES)
		return 0;
	if (!starts[index]) {
		const char *name =
			area->version == 1 ? version_1_modules[index] : area->modules[index];
		ssize_t unit = name ? module_unit(name, strnlen(name, PROBE_NAME_SIZE)) : -1;

		starts[index] = unit < 0 ? 0 : place_in((size_t)unit, 0);
	}
	return starts[index] ? starts[index] + place_offset(place) : 0;
}

void probe_report_coverage(struct wire *wire)
{
	const struct probe_area *area = probe_area();
	uint32_t *logged = &wire->turns.blocks_logged;

	wire->report.head.has_edges = area != NULL;
	if (!area)
		return;
	probe_take_nearness(&wire->report);
	memcpy(wire->report.edges, area->coverage.edges, sizeof(wire->report.edges));
	while (*logged < MIN(area->blocks.count, PROBE_MOST_BLOCKS) &&
	       area->blocks.places[*logged]) {
		uint32_t place = probe_host_place(area->blocks.places[(*logged)++]);

		if (place)
			place_log_add(&wire->reached, place);
	}
}
