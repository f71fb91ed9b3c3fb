/* The layout of the running kernel's structures, from its BTF. */
#pragma once

#include "guest/kcore/shape.h"

/* Where `kernel build` leaves each module's types, for a kernel that carries none itself. */
#define STANDALONE_BTF_DIR "/btf"

int kernel_types_find(const struct kernel_name_row *row, struct layout *layout,
		      struct error *error);
void kernel_types_forget(void);
