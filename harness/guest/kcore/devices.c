#include "guest/kcore/devices.h"

#include <errno.h>

#include "guest/kcore/types.h"

static kernel_address devices;
static size_t driver_at, name_at;

static struct device {
	struct xarray_entry entry;
	uint32_t driver;
} known[MOST_DEVICES];

static size_t known_count;
static bool frozen;

int devices_start(enum rdma_driver_id driver, struct error *error)
{
	int err = name_at								    ? 0 :
		  kernel_symbol("ib_core", "devices", &devices, error)			    ?:
		  xarray_start(error)							    ?:
		  kernel_offset("ib_core", "ib_device", "ops.driver_id", &driver_at, error) ?:
			    kernel_offset("ib_core", "ib_device", "name", &name_at, error);

	if (err)
		return err;

	auto_xarray_entries all = devices_read(ANY_DRIVER);
	auto_xarray_entries found = devices_read(driver);

	if (!all.count)
		return error_set(error, -ENODEV, "the kernel's memory shows no RDMA device");
	return found.count ? 0 : error_set(error, -EOPNOTSUPP, "it is for another --device");
}

static void find_devices(void)
{
	auto_xarray_entries all = xarray_read(devices);

	known_count = 0;
	for (size_t i = 0; i < all.count && known_count < MOST_DEVICES; i++)
		if (all.at[i].pointer)
			known[known_count++] =
				(struct device){ all.at[i],
						 kernel_read_u32(all.at[i].pointer + driver_at) };
}

void devices_freeze(void)
{
	find_devices();
	frozen = true;
	kernel_memory_freeze();
}

struct xarray_entries devices_read(enum rdma_driver_id driver)
{
	struct xarray_entries found = { 0 };

	if (!frozen)
		find_devices();
	for (size_t i = 0; i < known_count; i++)
		if (driver == ANY_DRIVER || known[i].driver == driver)
			*APPEND(found.at, found.count) = known[i].entry;
	return found;
}

uint64_t device_key(kernel_address device)
{
	return kernel_read_pointer(device + name_at);
}
