/* The layout of the running kernel's structures, from its BTF. */
#pragma once

#include "base/error.h"

/* Where `kernel build` leaves each module's types, for a kernel that carries none itself. */
#define STANDALONE_BTF_DIR "/btf"

/*
 * The offset of @path, such as "ops.driver_id", in struct @type as @module knows it.
 * Without a path it is the size of the struct.
 */
int kernel_offset(const char *module, const char *type, const char *path, size_t *offset,
		  struct error *error);
void kernel_types_forget(void);
