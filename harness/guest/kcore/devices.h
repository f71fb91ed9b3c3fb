/* The kernel's RDMA devices, as addresses of struct ib_device. */
#pragma once

#include <rdma/ib_user_ioctl_verbs.h>

#include "guest/kcore/xarray.h"

#define MOST_DEVICES 16
#define ANY_DRIVER RDMA_DRIVER_UNKNOWN

/* -EOPNOTSUPP if the guest has no device of @driver. */
int devices_start(enum rdma_driver_id driver, struct error *error);
struct xarray_entries devices_read(enum rdma_driver_id driver);
/* Derived from the device's name, so a device that is deleted and added again keeps its key. */
uint64_t device_key(kernel_address device);
/* Caches the list of devices, for a process under which no device will come or go. */
void devices_freeze(void);
