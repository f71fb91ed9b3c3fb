#include "guest/oracle/management.h"

#include <errno.h>
#include <infiniband/verbs.h>

#include "guest/kcore/devices.h"
#include "guest/kcore/names.h"
#include "guest/oracle/oracle.h"

/* The address of the state of the device's QP 1; 0 if there is no such QP. */
static kernel_address find_state(kernel_address device)
{
	kernel_address pool = device + kernel_offset(KERNEL_RXE_QP_POOL);
	uint32_t index = (uint32_t)kernel_read_fixed(device + kernel_offset(KERNEL_RXE_GSI_INDEX));
	kernel_address element = xarray_find(pool + kernel_offset(KERNEL_RXE_POOL_ELEMENTS), index);

	return element ? element - kernel_offset(KERNEL_RXE_QP_ELEMENT) +
				 kernel_offset(KERNEL_RXE_QP_STATE) :
			 0;
}

/* The address of the first such state that is @wanted, or 0. */
static kernel_address find_in_state(enum ibv_qp_state wanted)
{
	auto_xarray_entries devices = devices_read(RDMA_DRIVER_RXE);

	for (size_t i = 0; i < devices.count; i++) {
		kernel_address state = find_state(devices.at[i].pointer);

		if (state && kernel_read_u32(state) == wanted)
			return state;
	}
	return 0;
}

static int start(struct error *error)
{
	int err = devices_start(RDMA_DRIVER_RXE, error);

	err = err   ?:
		      KERNEL_NAMES_FIND(error, KERNEL_RXE_DEVICE, KERNEL_RXE_QP_POOL,
					KERNEL_RXE_GSI_INDEX, KERNEL_RXE_POOL_ELEMENTS,
					KERNEL_RXE_QP_ELEMENT, KERNEL_RXE_QP_STATE);
	if (err)
		return err;

	kernel_address state = find_in_state(IBV_QPS_RTS);

	oracles_offer_target(TARGET_MANAGEMENT_STATE, state);
	return state ? 0 : error_set(error, -EPROTO, "no device shows a management QP that works");
}

bool management_has_stopped(void)
{
	return oracle_is_on(ORACLE_MANAGEMENT) && find_in_state(IBV_QPS_ERR);
}

ORACLE(management, .start = start);
