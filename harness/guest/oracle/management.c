#include "guest/oracle/management.h"

#include <infiniband/verbs.h>

#include "guest/kcore/devices.h"
#include "guest/kcore/types.h"
#include "guest/oracle/oracle.h"

static size_t queue_pairs_at, index_at, element_at, state_at;
static bool works;

void management_start(struct hello *hello)
{
	struct error error;

	works = !devices_start(RDMA_DRIVER_RXE, &error) &&
		!kernel_offset("rdma_rxe", "rxe_dev", "qp_pool.xa", &queue_pairs_at, &error) &&
		!kernel_offset("rdma_rxe", "rxe_dev", "port.qp_gsi_index", &index_at, &error) &&
		!kernel_offset("rdma_rxe", "rxe_qp", "elem", &element_at, &error) &&
		!kernel_offset("rdma_rxe", "rxe_qp", "attr.qp_state", &state_at, &error);
	oracles_announce(hello, "management", works ? "" : error.text);
}

static bool is_in_error(kernel_address device)
{
	uint32_t index = (uint32_t)kernel_read_fixed(device + index_at);
	kernel_address element = xarray_find(device + queue_pairs_at, index);

	return element && kernel_read_u32(element - element_at + state_at) == IBV_QPS_ERR;
}

bool management_has_stopped(void)
{
	auto_xarray_entries devices =
		works ? devices_read(RDMA_DRIVER_RXE) : (struct xarray_entries){ 0 };
	bool stopped = false;

	for (size_t i = 0; i < devices.count; i++)
		stopped |= is_in_error(devices.at[i].pointer);
	return stopped;
}
