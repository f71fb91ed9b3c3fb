/* The running kernel's memory, read through /proc/kcore. Works on stock kernels too. */
#pragma once

#include "base/error.h"

typedef uint64_t kernel_address;

int kernel_memory_open(struct error *error);
/* What cannot be read comes back as zeros. */
void kernel_read(kernel_address address, void *to, size_t size);
kernel_address kernel_read_pointer(kernel_address address);
uint32_t kernel_read_u32(kernel_address address);
/* For a word that changes only when a device comes or goes. After a freeze, its first
 * reading is kept. */
kernel_address kernel_read_fixed(kernel_address address);
void kernel_memory_freeze(void);
