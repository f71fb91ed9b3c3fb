/* Constants that rdma-core 44 lacks. The headers of 65 have the same values. */
#pragma once

#include <rdma/rdma_cma.h>

#define RDMA_CM_EVENT_ADDRINFO_RESOLVED 16
#define RDMA_CM_EVENT_ADDRINFO_ERROR 17
#define RDMA_CM_EVENT_USER 18
#define RAI_SA 0x00000010
#define RAI_DNS 0x00000020
