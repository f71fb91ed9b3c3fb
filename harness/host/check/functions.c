#include "host/check/functions.h"

#include <fcntl.h>

#include "base/file.h"
#include "host/symbols/binary.h"
#include "host/symbols/instructions.h"

static struct places places_of(const struct code_map *map, size_t unit,
			       const struct code_function *function)
{
	struct places places = { 0 };
	ssize_t first = code_map_point_over(map, function->start);

	for (size_t i = (size_t)first;
	     first >= 0 && i < map->point_count && map->points[i].start < function->end; i++)
		*APPEND(places.at, places.count) = place_in(unit, map->points[i].offset);
	return places;
}

static uint64_t digest_of(const struct code_map *map, const struct code_function *function)
{
	auto_names callees = { 0 };

	return instructions_digest(map, function, &callees);
}

/* Twins are found by their code, since the functions of a stripped library have no names. */
static void add_differing(struct change *change, const struct code_map *old,
			  const struct code_map *new, size_t unit)
{
	auto_free uint64_t *digests = xcalloc(old->function_count + 1, sizeof(*digests));

	for (size_t i = 0; i < old->function_count; i++)
		digests[i] = digest_of(old, &old->functions[i]);
	for (size_t i = 0; i < new->function_count; i++) {
		const struct code_function *function = &new->functions[i];
		uint64_t digest = digest_of(new, function);
		size_t twin = 0;

		while (twin < old->function_count && digests[twin] != digest)
			twin++;
		if (twin < old->function_count || code_map_point_over(new, function->start) < 0)
			continue;
		*APPEND(change->functions, change->function_count) = (struct changed_function){
			function->name ? xstrdup(function->name) :
					 xasprintf("%s+%#x", basename(new->path), function->start),
			places_of(new, unit, function),
		};
	}
}

/* 0 for a file that is missing. */
static uint64_t hash_of(const char *path)
{
	auto_close int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	elf_version(EV_CURRENT);

	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	uint64_t hash = elf ? binary_hash(elf) : 0;

	elf_end(elf);
	return hash;
}

static uint64_t hash_of_all(const struct image *image)
{
	auto_free char *vmlinux = path_join(image->kernel.dir, "vmlinux");
	uint64_t sum = hash_of(vmlinux);

	for (size_t i = 0; i < image->kernel.modules.count; i++)
		sum += hash_of(image->kernel.modules.at[i]);
	for (size_t i = 0; i < image->libraries.count; i++)
		sum += hash_of(image->libraries.at[i]);
	return sum;
}

void change_add_differing_functions(struct change *change, const struct image *base,
				    const struct image *patched)
{
	for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
		auto_code_map old = code_map_read(base, unit), new = code_map_read(patched, unit);

		if (old.file.length != new.file.length ||
		    memcmp(text_str(&old.file), text_str(&new.file), new.file.length) != 0)
			add_differing(change, &old, &new, unit);
	}
	change->has_unseen_part |= hash_of_all(base) != hash_of_all(patched);
}

static void add_targets(struct campaign *campaign, const struct places *places,
			enum nearness nearness)
{
	for (size_t i = 0; i < places->count && campaign->target_count < MOST_TARGETS; i++)
		campaign->targets[campaign->target_count++] = target_at(places->at[i], nearness);
}

static void add_function(struct campaign *campaign, const struct code_map *map, size_t unit,
			 const struct code_function *function)
{
	struct places places = places_of(map, unit, function);

	add_targets(campaign, &places, NEAR_CALLER);
	free(places.at);
}

/* Of the targets at one place, the nearest comes first. */
static int compare_targets(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (int)target_place(left) - (int)target_place(right) ?:
		       (int)target_nearness(right) - (int)target_nearness(left);
}

static void put_in_order(struct campaign *campaign)
{
	uint32_t *targets = campaign->targets, kept = 0;

	qsort(targets, campaign->target_count, sizeof(*targets), compare_targets);
	for (size_t i = 0; i < campaign->target_count; i++)
		if (!kept || target_place(targets[kept - 1]) != target_place(targets[i]))
			targets[kept++] = targets[i];
	campaign->target_count = kept;
}

/* A changed function may have been inlined, and the rest of its host then counts as its caller. */
static void add_hosts(struct campaign *campaign, const struct code_map *maps, struct names *hosts)
{
	const struct code_function *last = NULL;

	for (size_t i = 0, count = campaign->target_count; i < count; i++) {
		uint32_t place = target_place(campaign->targets[i]);
		const struct code_map *map = &maps[place_unit(place)];
		const struct code_function *function = code_map_function(map, place_offset(place));

		if (!function || function == last)
			continue;
		last = function;
		add_function(campaign, map, place_unit(place), function);
		if (function->name)
			names_add(hosts, function->name);
	}
}

static bool calls_any(const struct code_map *map, const struct code_function *function,
		      const struct names *wanted)
{
	auto_names callees = { 0 };

	instructions_digest(map, function, &callees);
	for (size_t i = 0; i < callees.count; i++)
		if (names_contain(wanted, callees.at[i]))
			return true;
	return false;
}

void change_set_targets(const struct change *change, const struct image *patched,
			struct campaign *campaign)
{
	struct code_map maps[UNIT_COUNT];
	auto_names hosts = { 0 };

	for (size_t i = 0; i < change->file_count; i++)
		for (size_t k = 0; k < change->files[i].count; k++)
			add_targets(campaign, &change->files[i].lines[k].places, NEAR_LINE);
	for (size_t i = 0; i < change->function_count; i++)
		add_targets(campaign, &change->functions[i].places, NEAR_FUNCTION);
	put_in_order(campaign);
	for (size_t unit = 0; unit < UNIT_COUNT; unit++)
		maps[unit] = code_map_read(patched, unit);
	add_hosts(campaign, maps, &hosts);
	for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
		for (size_t i = 0; i < maps[unit].function_count; i++)
			if (calls_any(&maps[unit], &maps[unit].functions[i], &hosts))
				add_function(campaign, &maps[unit], unit, &maps[unit].functions[i]);
		code_map_free(&maps[unit]);
	}
	put_in_order(campaign);
}
