/* Where the names of wire/kernel_names.h are in the running kernel. */
#pragma once

#include "guest/kcore/memory.h"
#include "wire/kernel_names.h"

/* Looks the names up and checks their shapes. The error tells of the first that does not fit. */
#define KERNEL_NAMES_FIND(error, ...) \
	kernel_names_find((const enum kernel_name[]){ __VA_ARGS__, NO_KERNEL_NAME }, error)
int kernel_names_find(const enum kernel_name *names, struct error *error);
/* Frees the symbols and types, megabytes that would slow every fork. What was found is kept. */
void kernel_names_finish(void);

/* The rest is only for names that have been found. */
kernel_address kernel_symbol(enum kernel_name symbol);
size_t kernel_offset(enum kernel_name member);
size_t kernel_size(enum kernel_name member);
/* The value of a 32-bit member of the struct at @base. */
int32_t kernel_int32(kernel_address base, enum kernel_name member);
/* The first element of a member that is an array or points at one. See kernel_read_fixed(). */
kernel_address kernel_elements(kernel_address base, enum kernel_name member);
