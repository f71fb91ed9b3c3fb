#include "guest/kcore/names.h"

#include "guest/kcore/symbols.h"
#include "guest/kcore/types.h"

static struct location {
	bool is_found;
	kernel_address address;
	struct layout layout;
} locations[KERNEL_NAMES];

int kernel_names_find(const enum kernel_name *names, struct error *error)
{
	int err = 0;

	for (; !err && *names != NO_KERNEL_NAME; names++) {
		const struct kernel_name_row *row = &kernel_names[*names];
		struct location *location = &locations[*names];

		if (location->is_found)
			continue;
		err = row->type ? kernel_types_find(row, &location->layout, error) :
				  kernel_symbols_find(row, &location->address, error);
		location->is_found = !err;
	}
	return err;
}

void kernel_names_finish(void)
{
	kernel_symbols_forget();
	kernel_types_forget();
}

/* A name that nobody looked up would read as offset 0, and blind its oracle without a word. */
static const struct location *location_of(enum kernel_name name)
{
	if (!locations[name].is_found)
		abort();
	return &locations[name];
}

kernel_address kernel_symbol(enum kernel_name symbol)
{
	return location_of(symbol)->address;
}

size_t kernel_offset(enum kernel_name member)
{
	return location_of(member)->layout.offset;
}

size_t kernel_size(enum kernel_name member)
{
	return location_of(member)->layout.size;
}

int32_t kernel_int32(kernel_address base, enum kernel_name member)
{
	return (int32_t)kernel_read_u32(base + kernel_offset(member));
}

kernel_address kernel_elements(kernel_address base, enum kernel_name member)
{
	kernel_address address = base + kernel_offset(member);

	return location_of(member)->layout.is_array ? address : kernel_read_fixed(address);
}
