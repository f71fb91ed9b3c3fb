/*
 * Finds a member in BTF, and checks that it has the shape that its reader expects.
 *
 * A shape is written from the inside out: "int32", "struct xarray", "void*[64]", or "int8[]" for
 * a flexible array. Enums are integers, and so is a struct that only wraps one, such as atomic_t.
 */
#pragma once

#include <bpf/btf.h>

#include "base/error.h"
#include "wire/kernel_names.h"

struct layout {
	size_t offset, size;
	bool is_array;
};

/* The id of the struct, or -ENOENT. */
int shape_find_struct(const struct btf *btf, const char *name);
/* Lays out the first of the row's forms that struct @id has, by name and by shape. */
int shape_match(const struct btf *btf, int id, const struct kernel_name_row *row,
		struct layout *layout, struct error *error);
