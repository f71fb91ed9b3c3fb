#include "host/symbols/tally.h"

#include "host/kernel/kbuild.h"
#include "host/symbols/instructions.h"
#include "host/symbols/source.h"
#include "triage/judge/finding.h"
#include "wire/place.h"

#define LARGEST_SOURCE (4U << 20)

static bool *find_errors(const struct code_map *map)
{
	bool *errors = xcalloc(map->point_count, sizeof(*errors));

	for (size_t i = 0; map->grain == GRAIN_BLOCK && i < map->point_count; i++) {
		uint32_t start = map->points[i].start;
		const struct code_region *region = code_map_region(map, start);

		errors[i] = region && instructions_make_error(region, start,
							      i + 1 < map->point_count ?
								      map->points[i + 1].start :
								      UINT32_MAX);
	}
	return errors;
}

/* Without DWARF each point stands for a line, numbered by its offset. */
static struct source points_as_lines(const struct code_map *map)
{
	const struct code_function *previous = NULL;
	struct source source = { 0 };

	for (size_t i = 0; i < map->point_count; i++) {
		const struct code_function *function = code_map_function(map, map->points[i].start);

		if (!function)
			continue;
		if (function != previous)
			*APPEND(source.strings.at, source.strings.count) =
				function->name ? xstrdup(function->name) :
						 xasprintf("+%#x", function->start);
		previous = function;
		*APPEND(source.lines, source.count) = (struct source_line){
			.file = basename(map->path),
			.function = source.strings.at[source.strings.count - 1],
			.number = map->points[i].start,
			.point = i,
		};
	}
	return source;
}

static int compare_lines(const void *a, const void *b)
{
	const struct source_line *left = a, *right = b;

	return strcmp(left->file, right->file) ?: (int)left->number - (int)right->number;
}

static bool same_function(const struct source_line *a, const struct source_line *b)
{
	return streq(a->function, b->function) && streq(a->file, b->file);
}

/* Moves *@at past the function's lines. */
static json_t *tally_function(const struct source *source, size_t *at, const bool *reached,
			      const bool *errors)
{
	const struct source_line *first = &source->lines[*at];
	json_t *missed = json_array(), *missed_errors = json_array(), *seen = json_array();
	int total = 0, hits = 0;

	while (*at < source->count && same_function(first, &source->lines[*at])) {
		const struct source_line *line = &source->lines[*at];
		bool is_reached = false, is_error = false;

		for (; *at < source->count && !compare_lines(line, &source->lines[*at]); ++*at) {
			is_reached |= reached[source->lines[*at].point];
			is_error |= errors[source->lines[*at].point] || line->unwinds;
		}
		total++;
		hits += is_reached;
		json_array_append_new(is_reached ? seen :
				      is_error	 ? missed_errors :
						   missed,
				      json_integer(line->number));
	}
	return json_pack("{s:o, s:o, s:i, s:i, s:o, s:o, s:o}", "file", json_plain(first->file),
			 "name", json_plain(first->function), "total", total, "reached", hits,
			 "missed_errors", missed_errors, "missed_others", missed, "reached_at",
			 seen);
}

json_t *code_tally(const struct code_map *map, const bool *reached)
{
	auto_source source =
		map->grain == GRAIN_BLOCK ? source_read(map, NULL) : (struct source){ 0 };
	const char *counts = source.count	       ? "lines" :
			     map->grain == GRAIN_BLOCK ? "blocks" :
							 "functions";
	auto_free bool *errors = find_errors(map);
	json_t *functions = json_array();

	if (!source.count) {
		source_free(&source);
		source = points_as_lines(map);
	}
	if (source.count)
		qsort(source.lines, source.count, sizeof(*source.lines), compare_lines);
	for (size_t at = 0; at < source.count;)
		json_array_append_new(functions, tally_function(&source, &at, reached, errors));
	return json_pack("{s:s, s:o}", "counts", counts, "functions", functions);
}

static void add_text(const char *kernel_dir, const char *file, json_t *texts)
{
	auto_free char *path = xasprintf("%s/" KBUILD_SOURCE "/%s", kernel_dir, file);
	auto_text text = { 0 };

	if (!json_object_get(texts, file) && !file_read_plain(path, LARGEST_SOURCE, &text))
		json_object_set_new(texts, file, json_plain(text_str(&text)));
}

json_t *code_texts(const struct image *image, const json_t *tally)
{
	json_t *texts = json_object(), *function;
	size_t i;

	json_array_foreach(json_object_get(tally, "functions"), i, function)
		if (json_number(function, "reached"))
			add_text(image->kernel.dir, json_text(function, "file"), texts);
	return texts;
}

json_t *code_not_compiled(const struct image *image, size_t unit)
{
	auto_free char *path = path_join(image->kernel.dir, KBUILD_DESCRIPTION);
	json_auto_t *description = unit_is_library(unit) ? NULL : json_load_file(path, 0, NULL);
	json_t *files = json_array(), *file;
	size_t i;

	json_array_foreach(json_object_get(description, "not_compiled"), i, file) {
		const char *name = json_string_value(file) ?: "";
		auto_free char *folder = xasprintf("%.*s", (int)(basename(name) - name), name);

		if (strstr(kernel_module(&image->kernel, unit_name(image, unit)), folder))
			json_array_append(files, file);
	}
	return files;
}
