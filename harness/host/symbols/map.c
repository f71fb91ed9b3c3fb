#include "host/symbols/map.h"

#include "host/kernel/unpack.h"
#include "host/symbols/binary.h"
#include "wire/place.h"

const char *unit_name(const struct image *image, size_t unit)
{
	if (unit_is_library(unit))
		return library_unit_name(unit);
	return unit < image->kernel.covered.count ? image->kernel.covered.at[unit] : NULL;
}

static char *unit_path(const struct image *image, size_t unit)
{
	const char *name = unit_name(image, unit);

	if (!name)
		return NULL;
	if (!unit_is_library(unit))
		return kernel_debug_module(image->kernel.dir, name) ?:
			       xstrdup(kernel_module(&image->kernel, name));
	for (size_t i = 0; i < image->libraries.count; i++)
		if (starts_with(basename(image->libraries.at[i]), name))
			return xstrdup(image->libraries.at[i]);
	return NULL;
}

static int compare_points(const void *a, const void *b)
{
	return (int)((const struct code_point *)a)->offset -
	       (int)((const struct code_point *)b)->offset;
}

/* Among the functions at one address, a named one comes first. */
static int compare_functions(const void *a, const void *b)
{
	const struct code_function *left = a, *right = b;

	return (int)left->start - (int)right->start ?:
		       !left->name - !right->name   ?:
						      strcmp(right->name ?: "", left->name ?: "");
}

static void put_in_order(struct code_map *map)
{
	size_t kept = 0;

	if (map->point_count)
		qsort(map->points, map->point_count, sizeof(*map->points), compare_points);
	if (map->function_count)
		qsort(map->functions, map->function_count, sizeof(*map->functions),
		      compare_functions);
	for (size_t i = 0; i < map->function_count; i++) {
		struct code_function function = map->functions[i];
		const struct code_region *region = code_map_region(map, function.start);

		if (!region || (kept && map->functions[kept - 1].start == function.start))
			continue;
		if (kept)
			map->functions[kept - 1].end =
				MIN(map->functions[kept - 1].end, function.start);
		function.end = region->start + region->size;
		map->functions[kept++] = function;
	}
	map->function_count = kept;
}

struct code_map code_map_read(const struct image *image, size_t unit)
{
	struct code_map map = { .path = unit_path(image, unit) };
	struct error ignored;

	if (!map.path || unpack_file(map.path, &map.file, &ignored))
		return map;
	elf_version(EV_CURRENT);

	Elf *elf = elf_memory(map.file.data, map.file.length);

	if (elf)
		(unit_is_library(unit) ? binary_read_library : binary_read_module)(elf, &map);
	elf_end(elf);
	put_in_order(&map);
	return map;
}

void code_map_free(struct code_map *map)
{
	free(map->path);
	text_free(&map->file);
	free(map->regions);
	free(map->functions);
	free(map->points);
	free(map->references);
	*map = (struct code_map){ 0 };
}

/* How many of the points start at or before @offset. */
static size_t points_up_to(const struct code_map *map, uint32_t offset)
{
	size_t low = 0, high = map->point_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (map->points[middle].start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

ssize_t code_map_point(const struct code_map *map, uint32_t offset)
{
	size_t count = points_up_to(map, offset);

	return count && map->points[count - 1].offset == offset ? (ssize_t)count - 1 : -1;
}

ssize_t code_map_point_over(const struct code_map *map, uint32_t offset)
{
	const struct code_function *function = code_map_function(map, offset);
	size_t count = points_up_to(map, offset);

	if (!function)
		return -1;
	if (count && map->points[count - 1].start >= function->start)
		return (ssize_t)count - 1;
	/* The prologue comes before the function's first point. */
	return count < map->point_count && map->points[count].start < function->end ?
		       (ssize_t)count :
		       -1;
}

static int compare_with_function(const void *key, const void *member)
{
	const struct code_function *function = member;
	uint32_t offset = *(const uint32_t *)key;

	return offset < function->start ? -1 : offset >= function->end;
}

const struct code_function *code_map_function(const struct code_map *map, uint32_t offset)
{
	return map->function_count ? bsearch(&offset, map->functions, map->function_count,
					     sizeof(*map->functions), compare_with_function) :
				     NULL;
}

const struct code_region *code_map_region(const struct code_map *map, uint32_t offset)
{
	for (size_t i = 0; i < map->region_count; i++)
		if (offset - map->regions[i].start < map->regions[i].size)
			return &map->regions[i];
	return NULL;
}
