/* The running kernel's symbols, from /proc/kallsyms. */
#pragma once

#include "guest/kcore/memory.h"
#include "wire/kernel_names.h"

/* Finds the first of the row's forms that the kernel has, also if its module is built in. */
int kernel_symbols_find(const struct kernel_name_row *row, kernel_address *address,
			struct error *error);
void kernel_symbols_forget(void);
