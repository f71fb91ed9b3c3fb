#include "guest/kcore/xarray.h"

#include "guest/kcore/names.h"

#define SLOTS 64
/* XA_ZERO_ENTRY */
#define RESERVED 0x406
/* The kernel may change the tree while it is read, so the walk is bounded. */
#define DEEPEST 6

int xarray_start(struct error *error)
{
	return KERNEL_NAMES_FIND(error, KERNEL_XARRAY_HEAD, KERNEL_XA_NODE_SHIFT,
				 KERNEL_XA_NODE_SLOTS);
}

static bool is_node(kernel_address entry)
{
	return (entry & 3) == 2 && entry > 4096;
}

/* An entry that stands for a node is the node's address plus 2. */
static kernel_address member_of(kernel_address node_entry, enum kernel_name member)
{
	return node_entry - 2 + kernel_offset(member);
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
	kernel_read(member_of(entry, KERNEL_XA_NODE_SHIFT), &shift, sizeof(shift));
	kernel_read(member_of(entry, KERNEL_XA_NODE_SLOTS), slots, sizeof(slots));
	for (uint64_t i = 0; i < SLOTS; i++)
		if (slots[i])
			walk(slots[i], index + (i << (shift % 64)), depth + 1, entries);
}

struct xarray_entries xarray_read(kernel_address xarray)
{
	struct xarray_entries entries = { 0 };

	walk(kernel_read_pointer(xarray + kernel_offset(KERNEL_XARRAY_HEAD)), 0, 0, &entries);
	return entries;
}

kernel_address xarray_find(kernel_address xarray, uint64_t index)
{
	kernel_address entry = kernel_read_pointer(xarray + kernel_offset(KERNEL_XARRAY_HEAD));

	for (int depth = 0; is_node(entry) && depth < DEEPEST; depth++) {
		uint8_t shift =
			(uint8_t)kernel_read_u32(member_of(entry, KERNEL_XA_NODE_SHIFT)) % 64;

		entry = kernel_read_pointer(member_of(entry, KERNEL_XA_NODE_SLOTS) +
					    (index >> shift) % SLOTS * sizeof(entry));
	}
	return entry & 3 ? 0 : entry;
}

void xarray_entries_free(struct xarray_entries *entries)
{
	free(entries->at);
}
