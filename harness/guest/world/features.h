/* Which of the newer features this kernel and this rdma-core have. */
#pragma once

#include <stdint.h>

/* A mask of enum capability. A child process asks, so the agent loads no library. */
uint32_t features_find(void);
