/* The places of one module or library at which coverage can be seen, and the code around them. */
#pragma once

#include "base/file.h"
#include "host/vm/image.h"

enum grain {
	/* The unit is not there, or nothing in it can be seen. */
	GRAIN_NONE,
	GRAIN_FUNCTION,
	GRAIN_BLOCK,
};

struct code_point {
	/* As the guest reports it, and where the code that it stands for begins. */
	uint32_t offset, start;
};

struct code_function {
	/* NULL in a stripped library, unless it is exported. */
	const char *name;
	uint32_t start, end;
};

/* An executable section. */
struct code_region {
	const uint8_t *bytes;
	uint32_t start, size;
	size_t section;
};

/* A relocation in a module's code. */
struct code_reference {
	uint32_t from;
	/* A symbol's name; or NULL, and an offset in the same module. */
	const char *name;
	uint32_t to;
};

/* Everything but the references is in the order of its offsets. */
struct code_map {
	enum grain grain;
	char *path;
	/* The whole file, which the names and the regions point into. */
	struct text file;
	struct code_region *regions;
	struct code_function *functions;
	struct code_point *points;
	struct code_reference *references;
	size_t region_count, function_count, point_count, reference_count;
};

#define auto_code_map AUTO(code_map_free) struct code_map

/* NULL if the kernel has fewer modules. */
const char *unit_name(const struct image *image, size_t unit);
struct code_map code_map_read(const struct image *image, size_t unit);
void code_map_free(struct code_map *map);
/* The index of the point that is reported as @offset, or -1. */
ssize_t code_map_point(const struct code_map *map, uint32_t offset);
/* The index of the point that stands for the code at @offset, or -1. */
ssize_t code_map_point_over(const struct code_map *map, uint32_t offset);
/* These give NULL if there is none at @offset. */
const struct code_function *code_map_function(const struct code_map *map, uint32_t offset);
const struct code_region *code_map_region(const struct code_map *map, uint32_t offset);
