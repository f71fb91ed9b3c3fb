/* What the connection manager holds for user space: ids, and their multicast joins. */
#include "base/hash.h"
#include "guest/kcore/names.h"
#include "guest/kcore/xarray.h"
#include "guest/oracle/oracle.h"

static const struct {
	enum kernel_name symbol;
	const char *what;
} tables[] = { { KERNEL_UCM_IDS, "id" }, { KERNEL_UCM_JOINS, "multicast join" } };

static int start(struct error *error)
{
	return xarray_start(error) ?: KERNEL_NAMES_FIND(error, KERNEL_UCM_IDS, KERNEL_UCM_JOINS);
}

static uint64_t digest(void)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		auto_xarray_entries entries = xarray_read(kernel_symbol(tables[i].symbol));

		digest = hash_number(digest, entries.count);
	}
	return digest;
}

static void list(struct census *census)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		auto_xarray_entries entries = xarray_read(kernel_symbol(tables[i].symbol));

		for (size_t k = 0; k < entries.count; k++)
			census_add(census, "cm_id",
				   hash_number(entries.at[k].pointer + i, entries.at[k].index),
				   tables[i].what);
	}
}

ORACLE(cm_id, .traits = ORACLE_KERNEL | ORACLE_EARLY, .start = start, .digest = digest,
       .list = list);
