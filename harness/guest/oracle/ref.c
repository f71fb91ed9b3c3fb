/*
 * The reference counts of each device, of its GIDs, and of its multicast groups. A leaked
 * reference to an rxe object shows otherwise: the call that destroys the object blocks.
 */
#include "base/hash.h"
#include "guest/kcore/devices.h"
#include "guest/kcore/types.h"
#include "guest/oracle/oracle.h"

/* A guest's device has three addresses, and a scenario adds few. */
#define GIDS_READ 8

static struct {
	size_t device_count, ports, port_size, gid_table, table_size, table_entries, gid_count;
	size_t cm_list, cm_device, cm_count;
	size_t groups, attachments;
} at;

static kernel_address cm_devices;

static int start(struct error *error)
{
	const struct {
		const char *module, *type, *path;
		size_t *offset;
	} wanted[] = {
		{ "ib_core", "ib_device", "refcount", &at.device_count },
		{ "ib_core", "ib_device", "port_data", &at.ports },
		{ "ib_core", "ib_port_data", NULL, &at.port_size },
		{ "ib_core", "ib_port_data", "cache.gid", &at.gid_table },
		{ "ib_core", "ib_gid_table", "sz", &at.table_size },
		{ "ib_core", "ib_gid_table", "data_vec", &at.table_entries },
		{ "ib_core", "ib_gid_table_entry", "kref", &at.gid_count },
		{ "rdma_cm", "cma_device", "list", &at.cm_list },
		{ "rdma_cm", "cma_device", "device", &at.cm_device },
		{ "rdma_cm", "cma_device", "refcount", &at.cm_count },
	};
	int err = devices_start(ANY_DRIVER, error) ?:
			  kernel_symbol("rdma_cm", "dev_list", &cm_devices, error);

	for (size_t i = 0; !err && i < ARRAY_SIZE(wanted); i++)
		err = kernel_offset(wanted[i].module, wanted[i].type, wanted[i].path,
				    wanted[i].offset, error);
	if (err || devices_start(RDMA_DRIVER_RXE, error))
		return err;
	return kernel_offset("rdma_rxe", "rxe_dev", "mcg_num", &at.groups, error) ?:
		       kernel_offset("rdma_rxe", "rxe_dev", "mcg_attach", &at.attachments, error);
}

/* Either lists the references beyond the owner's own, or mixes their number into the digest. */
struct tally {
	struct census *census;
	uint64_t digest;
};

static void count(struct tally *tally, kernel_address device, const char *what, int64_t references)
{
	tally->digest = hash_number(tally->digest, (uint64_t)references);
	if (tally->census && references > 0)
		census_add_counted(tally->census, "ref", device_key(device), what, references);
}

static int64_t gid_references(kernel_address device)
{
	kernel_address port = kernel_read_fixed(device + at.ports) + at.port_size;
	kernel_address table = kernel_read_fixed(port + at.gid_table), entries[GIDS_READ] = { 0 };
	size_t size = MIN((uint32_t)kernel_read_fixed(table + at.table_size), GIDS_READ);
	int64_t references = 0;

	kernel_read(kernel_read_fixed(table + at.table_entries), entries,
		    size * sizeof(entries[0]));
	for (size_t i = 0; i < size; i++)
		if (entries[i])
			references +=
				MAX((int32_t)kernel_read_u32(entries[i] + at.gid_count) - 1, 0);
	return references;
}

static void count_all(struct tally *tally)
{
	auto_xarray_entries devices = devices_read(ANY_DRIVER);
	kernel_address link = kernel_read_fixed(cm_devices);

	for (size_t i = 0; i < devices.count; i++) {
		kernel_address device = devices.at[i].pointer;

		count(tally, device, "device",
		      (int32_t)kernel_read_u32(device + at.device_count) - 1);
		count(tally, device, "GID", gid_references(device));
		if (!at.groups)
			continue;
		count(tally, device, "multicast group",
		      (int32_t)kernel_read_u32(device + at.groups));
		count(tally, device, "multicast attachment",
		      (int32_t)kernel_read_u32(device + at.attachments));
	}
	for (size_t i = 0; link && link != cm_devices && i < MOST_DEVICES; i++) {
		kernel_address entry = link - at.cm_list;

		count(tally, kernel_read_fixed(entry + at.cm_device),
		      "device of the connection manager",
		      (int32_t)kernel_read_u32(entry + at.cm_count) - 1);
		link = kernel_read_fixed(link);
	}
}

static uint64_t digest(void)
{
	struct tally tally = { 0 };

	count_all(&tally);
	return tally.digest;
}

static void list(struct census *census)
{
	count_all(&(struct tally){ .census = census });
}

ORACLE(ref, .traits = ORACLE_KERNEL | ORACLE_PAST_EXIT, .start = start, .digest = digest,
       .list = list);
