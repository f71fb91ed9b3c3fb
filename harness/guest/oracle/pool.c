/* The objects of each device: rxe's eight pools, or the counters that siw has for six of them. */
#include <errno.h>

#include "base/hash.h"
#include "guest/kcore/devices.h"
#include "guest/kcore/names.h"
#include "guest/oracle/oracle.h"
#include "wire/resource.h"

#define MOST_SPAN 8192

/* One for each pool of the resource table. The first holds the contexts themselves. */
static struct pool {
	const struct resource *resource;
	/* Offsets in the driver's device, which begins with the ib_device. 0 if there is none. */
	size_t count_at, elements_at;
} * pools;
static size_t pool_total;

static enum rdma_driver_id driver;
/* The part of a device that holds all the counts, so that one read gets them. */
static struct {
	size_t start, end;
} span = { SIZE_MAX, 0 };

static void add_pools(unsigned int context_trait)
{
	for (size_t i = 0; i < resource_count(); i++)
		if (resource_at(i)->is_pool &&
		    (resource_at(i)->traits & RESOURCE_CONTEXT) == context_trait)
			APPEND(pools, pool_total)->resource = resource_at(i);
}

static int find_rxe_pools(struct error *error)
{
	int err = KERNEL_NAMES_FIND(error, KERNEL_RXE_DEVICE, KERNEL_RXE_POOL_COUNT,
				    KERNEL_RXE_POOL_ELEMENTS);

	for (size_t i = 0; !err && i < pool_total; i++) {
		enum kernel_name pool = pools[i].resource->rxe_pool;

		err = KERNEL_NAMES_FIND(error, pool);
		if (err)
			break;
		pools[i].count_at = kernel_offset(pool) + kernel_offset(KERNEL_RXE_POOL_COUNT);
		pools[i].elements_at =
			kernel_offset(pool) + kernel_offset(KERNEL_RXE_POOL_ELEMENTS);
	}
	return err;
}

static int find_siw_counters(struct error *error)
{
	int err = KERNEL_NAMES_FIND(error, KERNEL_SIW_DEVICE);

	for (size_t i = 0; !err && i < pool_total; i++) {
		enum kernel_name counter = pools[i].resource->siw_counter;

		if (counter != NO_KERNEL_NAME && !(err = KERNEL_NAMES_FIND(error, counter)))
			pools[i].count_at = kernel_offset(counter);
	}
	return err;
}

static int find_span(struct error *error)
{
	for (size_t i = 0; i < pool_total; i++) {
		if (!pools[i].count_at)
			continue;
		span.start = MIN(span.start, pools[i].count_at);
		span.end = MAX(span.end, pools[i].count_at + sizeof(uint32_t));
	}
	return span.end - span.start > MOST_SPAN ?
		       error_set(error, -ERANGE, "a device's counts lie too far apart") :
		       0;
}

static int start(struct error *error)
{
	if (!pools) {
		add_pools(RESOURCE_CONTEXT);
		add_pools(0);
	}
	driver = devices_start(RDMA_DRIVER_SIW, error) ? RDMA_DRIVER_RXE : RDMA_DRIVER_SIW;

	int err = devices_start(driver, error);

	err = err ?: driver == RDMA_DRIVER_SIW ? find_siw_counters(error) : find_rxe_pools(error);
	return err ?: find_span(error);
}

static uint32_t pool_count(kernel_address device, const struct pool *pool)
{
	return pool->count_at ? kernel_read_u32(device + pool->count_at) : 0;
}

static uint64_t digest_pools(size_t first, size_t end)
{
	auto_xarray_entries found = devices_read(driver);
	uint64_t digest = 0;
	uint8_t bytes[MOST_SPAN];

	for (size_t i = 0; i < found.count; i++) {
		kernel_read(found.at[i].pointer + span.start, bytes, span.end - span.start);
		for (size_t k = first; k < end; k++) {
			uint32_t count = 0;

			if (pools[k].count_at)
				memcpy(&count, bytes + pools[k].count_at - span.start,
				       sizeof(count));
			digest = hash_number(digest, count);
		}
	}
	return digest;
}

static void list_pool(struct census *census, kernel_address device, const struct pool *pool)
{
	int32_t count = (int32_t)pool_count(device, pool);
	const char *resource = pool->resource->name, *noun = pool->resource->noun;
	auto_xarray_entries elements = { 0 };

	if (count <= 0)
		return;

	uint64_t owner = device_key(device);

	if (pool->elements_at)
		elements = xarray_read(device + pool->elements_at);
	for (size_t i = 0; i < elements.count; i++)
		census_add(census, resource, hash_number(owner, elements.at[i].index), noun);
	/* A half-destroyed object is still counted, but is no longer in the xarray. */
	census_add_counted(census, resource, owner, noun, count - (int64_t)elements.count);
}

static void list_pools(struct census *census, size_t first, size_t end)
{
	auto_xarray_entries found = devices_read(driver);

	for (size_t i = 0; i < found.count; i++)
		for (size_t k = first; k < end; k++)
			list_pool(census, found.at[i].pointer, &pools[k]);
}

static uint64_t digest_contexts(void)
{
	return digest_pools(0, 1);
}

static void list_contexts(struct census *census)
{
	list_pools(census, 0, 1);
}

static uint64_t digest_objects(void)
{
	return digest_pools(1, pool_total);
}

static void list_objects(struct census *census)
{
	list_pools(census, 1, pool_total);
}

ORACLE(pool, .traits = ORACLE_KERNEL | ORACLE_EARLY, .start = start, .digest = digest_objects,
       .list = list_objects);
ORACLE(context, .traits = ORACLE_KERNEL, .start = start, .digest = digest_contexts,
       .list = list_contexts);
