#include "guest/kcore/xarray.h"

#include "guest/kcore/types.h"

#define SLOTS 64
/* XA_ZERO_ENTRY */
#define RESERVED 0x406
/* The kernel may change the tree while it is read, so the walk is bounded. */
#define DEEPEST 6

static size_t head_at, shift_at, slots_at;

int xarray_start(struct error *error)
{
	if (slots_at)
		return 0;
	return kernel_offset("ib_core", "xarray", "xa_head", &head_at, error)	      ?:
		       kernel_offset("ib_core", "xa_node", "shift", &shift_at, error) ?:
		       kernel_offset("ib_core", "xa_node", "slots", &slots_at, error);
}

static bool is_node(kernel_address entry)
{
	return (entry & 3) == 2 && entry > 4096;
}

static void walk(kernel_address entry, uint64_t index, int depth, struct xarray_entries *entries)
{
	kernel_address slots[SLOTS];
	uint8_t shift;

	if (entry && !(entry & 3))
		*APPEND(entries->at, entries->count) = (struct xarray_entry){ index, entry };
	if (entry == RESERVED)
		*APPEND(entries->at, entries->count) = (struct xarray_entry){ index, 0 };
	if (!is_node(entry) || depth == DEEPEST)
		return;
	kernel_read(entry - 2 + shift_at, &shift, sizeof(shift));
	kernel_read(entry - 2 + slots_at, slots, sizeof(slots));
	for (uint64_t i = 0; i < SLOTS; i++)
		if (slots[i])
			walk(slots[i], index + (i << (shift % 64)), depth + 1, entries);
}

struct xarray_entries xarray_read(kernel_address xarray)
{
	struct xarray_entries entries = { 0 };

	walk(kernel_read_pointer(xarray + head_at), 0, 0, &entries);
	return entries;
}

kernel_address xarray_find(kernel_address xarray, uint64_t index)
{
	kernel_address entry = kernel_read_pointer(xarray + head_at);

	for (int depth = 0; is_node(entry) && depth < DEEPEST; depth++) {
		uint8_t shift = (uint8_t)kernel_read_u32(entry - 2 + shift_at) % 64;

		entry = kernel_read_pointer(entry - 2 + slots_at +
					    (index >> shift) % SLOTS * sizeof(entry));
	}
	return entry & 3 ? 0 : entry;
}

void xarray_entries_free(struct xarray_entries *entries)
{
	free(entries->at);
}
