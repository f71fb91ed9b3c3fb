/* A place in the RDMA stack's code: a unit, which is a module or a library, and an offset in it. */
#pragma once

#include "base/util.h"
#include "wire/probe_abi.h"

#define LIBRARY_UNITS 4U
/* At most this many. Which module each stands for depends on the kernel. */
#define MODULE_UNITS 20U
#define UNIT_COUNT (MODULE_UNITS + LIBRARY_UNITS)
#define PLACE_LIMIT ((UNIT_COUNT + 1) * PROBE_MODULE_SPAN)
#define MOST_PLACES_LOGGED (1U << 17)
/* Marks, in a request to watch places, those that have yet to be reached. */
#define PLACE_WANTED (1U << 31)

/* The guest adds each place when it first reaches it. */
struct place_log {
	uint32_t count;
	uint32_t places[MOST_PLACES_LOGGED];
};

/* A library's file name starts with its unit's name. */
static inline const char *library_unit_name(size_t unit)
{
	static const char *const names[LIBRARY_UNITS] = { "libibverbs", "librdmacm", "librxe",
							  "libsiw" };

	return names[unit - MODULE_UNITS];
}

static inline bool unit_is_library(size_t unit)
{
	return unit >= MODULE_UNITS;
}

static inline uint32_t place_in(size_t unit, uint32_t offset)
{
	return (uint32_t)(unit + 1) * PROBE_MODULE_SPAN + offset;
}

/* At least UNIT_COUNT if it is no place. */
static inline size_t place_unit(uint32_t place)
{
	return (size_t)((place & ~PLACE_WANTED) / PROBE_MODULE_SPAN) - 1;
}

static inline uint32_t place_offset(uint32_t place)
{
	return place % PROBE_MODULE_SPAN;
}

/* How near a place is to the code that a patch changes. */
enum nearness {
	NEAR_NOTHING,
	NEAR_CALLER,
	NEAR_FUNCTION,
	NEAR_LINE,
	NEARNESSES,
};

/* A target is a place with its nearness. */
static inline uint32_t target_at(uint32_t place, enum nearness nearness)
{
	return place | (uint32_t)nearness << PROBE_NEARNESS_SHIFT;
}

static inline uint32_t target_place(uint32_t target)
{
	return target % BIT(PROBE_NEARNESS_SHIFT);
}

static inline enum nearness target_nearness(uint32_t target)
{
	return target >> PROBE_NEARNESS_SHIFT;
}

/* Safe in a signal handler. */
static inline void place_log_add(struct place_log *log, uint32_t place)
{
	log->places[log->count % MOST_PLACES_LOGGED] = place;
	log->count++;
}
