/* Reads the entries of an xarray in the kernel. */
#pragma once

#include "guest/kcore/memory.h"

struct xarray_entry {
	uint64_t index;
	/* 0 if the index is only reserved. */
	kernel_address pointer;
};

struct xarray_entries {
	struct xarray_entry *at;
	size_t count;
};

#define auto_xarray_entries AUTO(xarray_entries_free) struct xarray_entries

int xarray_start(struct error *error);
struct xarray_entries xarray_read(kernel_address xarray);
void xarray_entries_free(struct xarray_entries *entries);
/* The pointer at @index, which must be one that the array has held; 0 if there is none now. */
kernel_address xarray_find(kernel_address xarray, uint64_t index);
