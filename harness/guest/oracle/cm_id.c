/* What the connection manager holds for user space: ids, and their multicast joins. */
#include "base/hash.h"
#include "guest/kcore/xarray.h"
#include "guest/oracle/oracle.h"

static struct {
	const char *symbol, *what;
	kernel_address address;
} tables[] = { { "ctx_table", "id", 0 }, { "multicast_table", "multicast join", 0 } };

static int start(struct error *error)
{
	int err = xarray_start(error);

	for (size_t i = 0; !err && i < ARRAY_SIZE(tables); i++)
		err = kernel_symbol("rdma_ucm", tables[i].symbol, &tables[i].address, error);
	return err;
}

static uint64_t digest(void)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		auto_xarray_entries entries = xarray_read(tables[i].address);

		digest = hash_number(digest, entries.count);
	}
	return digest;
}

static void list(struct census *census)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		auto_xarray_entries entries = xarray_read(tables[i].address);

		for (size_t k = 0; k < entries.count; k++)
			census_add(census, "cm_id",
				   hash_number(entries.at[k].pointer + i, entries.at[k].index),
				   tables[i].what);
	}
}

ORACLE(cm_id, .traits = ORACLE_KERNEL | ORACLE_EARLY, .start = start, .digest = digest,
       .list = list);
