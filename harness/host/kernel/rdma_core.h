/* Finding rdma-core on the host, and the other libraries that a program needs. */
#pragma once

#include "base/file.h"

/* Adds libibverbs, librdmacm and the providers. @prefix is as for --rdma-core, or NULL. */
int rdma_core_find(const char *prefix, struct names *paths, struct error *error);
/* Adds the shared libraries that the programs and libraries in @paths need. */
int libraries_add_needed(struct names *paths, struct error *error);
