/* Has the probe of a built kernel tell how near each call comes to the changed code. */
#include "guest/world/module.h"
#include "guest/world/probe.h"
#include "wire/service.h"

/* A module that has yet to be loaded is given its number now, and the probe keeps to that. */
static size_t probe_index_of(struct probe_area *area, size_t unit)
{
	size_t length, index = 0;
	const char *name = module_unit_name(unit, &length);

	while (index + 1 < PROBE_MOST_MODULES && *area->modules[index] &&
	       module_unit(area->modules[index], strlen(area->modules[index])) != (ssize_t)unit)
		index++;
	if (!*area->modules[index])
		memcpy(area->modules[index], name, MIN(length, PROBE_NAME_SIZE - 1));
	return index;
}

static void serve(struct wire *wire)
{
	struct probe_area *area = probe_area();

	for (size_t i = 0; probe_has_sites() && i < wire->request.count; i++) {
		uint32_t target = wire->request.places[i];
		size_t unit = place_unit(target_place(target));

		if (unit_is_library(unit))
			continue;

		uint32_t place = place_in(probe_index_of(area, unit), place_offset(target));
		uint32_t *slot = &area->targets.slots[PROBE_TARGET_SLOT(place)];

		/* Of two targets with one slot, the nearer stays. */
		*slot = MAX(*slot, target_at(place, target_nearness(target)));
		area->targets.are_set = true;
	}
}

SERVICE(targets, .serve = serve);
