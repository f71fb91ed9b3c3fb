#include "guest/cover/counters.h"

#include <dlfcn.h>
#include <link.h>

#include "base/hash.h"
#include "wire/service.h"

#define MOST_RANGES 16

static struct range {
	uint8_t *start;
	size_t count, slot;
} ranges[MOST_RANGES];

static struct report *report;

/* The same for a byte of a library wherever that is loaded; 0 for any other address. */
static size_t slot_of(void *address)
{
	struct dl_find_object object;

	if (_dl_find_object(address, &object))
		return 0;
	return (uint32_t)hash_string(0, basename(object.dlfo_link_map->l_name)) +
	       ((uintptr_t)address - object.dlfo_link_map->l_addr);
}

static void count(size_t slot)
{
	if (!report)
		return;
	if (!report->head.has_counters)
		memset(report->counters, 0, sizeof(report->counters));
	report->head.has_counters = true;
	report->counters[slot % LIBRARY_COUNTERS] = 1;
}

static bool is_loaded(const struct range *range)
{
	return range->start && slot_of(range->start) == range->slot;
}

void counters_collect(void)
{
	for (const struct range *range = ranges; range < ranges + MOST_RANGES; range++) {
		if (!is_loaded(range))
			continue;
		for (size_t i = 0; i < range->count; i++)
			if (range->start[i])
				count(range->slot + i);
		memset(range->start, 0, range->count);
	}
}

/* What the compilers' instrumentation calls. */
#define CALLBACK(name, ...)                       \
	void __sanitizer_cov_##name(__VA_ARGS__); \
	void __sanitizer_cov_##name(__VA_ARGS__)

CALLBACK(8bit_counters_init, uint8_t *start, const uint8_t *end)
{
	for (struct range *range = ranges; range < ranges + MOST_RANGES; range++) {
		if (range->start == start || !is_loaded(range)) {
			*range = (struct range){ start, (size_t)(end - start), slot_of(start) };
			return;
		}
	}
}

CALLBACK(trace_pc_guard_init, uint32_t *start, const uint32_t *end)
{
	for (size_t i = 0; start + i < end; i++)
		start[i] = (uint32_t)(slot_of(start) + i) | 1U << 31;
}

CALLBACK(trace_pc_guard, const uint32_t *guard)
{
	count(*guard);
}

CALLBACK(trace_pc, void)
{
	count(hash_number(0, slot_of(__builtin_return_address(0))));
}

/* -fsanitize=fuzzer-no-link asks for these too. They guide mutations of bytes, which we lack. */
#define IGNORED(name)        \
	CALLBACK(name, void) \
	{                    \
	}

IGNORED(pcs_init)
IGNORED(trace_pc_indir)
IGNORED(trace_switch)
IGNORED(trace_cmp1)
IGNORED(trace_cmp2)
IGNORED(trace_cmp4)
IGNORED(trace_cmp8)
IGNORED(trace_const_cmp1)
IGNORED(trace_const_cmp2)
IGNORED(trace_const_cmp4)
IGNORED(trace_const_cmp8)
__thread uintptr_t __sancov_lowest_stack;

static int start(struct wire *wire, struct error *error MAYBE_UNUSED)
{
	report = &wire->report;
	return 0;
}

SERVICE(counters, .start = start);
