#include "host/check/locate.h"

#include "base/file.h"
#include "host/check/functions.h"
#include "host/check/outline.h"
#include "host/kernel/kbuild.h"
#include "host/symbols/source.h"

/* A line of a changed file that has code behind this place. */
struct row {
	const struct changed_file *file;
	uint32_t number, place;
	char function[MAX_NAME];
};

struct rows {
	struct row *at;
	size_t count;
};

static void read_unit(const struct change *change, const struct image *image, size_t unit,
		      const struct names *headers, struct rows *rows)
{
	auto_code_map map = code_map_read(image, unit);
	auto_source source =
		map.grain == GRAIN_BLOCK ? source_read(&map, headers) : (struct source){ 0 };

	for (size_t i = 0; i < source.count; i++) {
		const struct source_line *line = &source.lines[i];

		for (size_t k = 0; k < change->file_count; k++) {
			if (!streq(line->file, change->files[k].path))
				continue;

			struct row *row = APPEND(rows->at, rows->count);

			*row = (struct row){ &change->files[k], line->number,
					     place_in(unit, map.points[line->point].offset), "" };
			SET_TEXT(row->function, "%s", line->function);
		}
	}
}

static struct rows read_rows(const struct change *change, const struct image *image)
{
	auto_names headers = { 0 };
	struct rows rows = { 0 };

	for (size_t i = 0; i < change->file_count; i++)
		if (ends_with(change->files[i].path, ".h"))
			names_add(&headers, change->files[i].path);
	for (size_t unit = 0; change->file_count && unit < MODULE_UNITS; unit++)
		read_unit(change, image, unit, &headers, &rows);
	return rows;
}

/* Returns the last row in @range, or NULL. Adds the places of all to @places, if that is set. */
static const struct row *find_rows(const struct rows *rows, const struct changed_file *file,
				   struct line_range range, struct places *places)
{
	const struct row *found = NULL;

	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->at[i];

		if (row->file != file || row->number < range.first || row->number > range.last)
			continue;
		found = row;
		if (places)
			*APPEND(places->at, places->count) = row->place;
	}
	return found;
}

static void add_function(struct change *change, const struct rows *rows,
			 const struct changed_file *file, struct line_range range)
{
	struct places places = { 0 };
	const struct row *row = find_rows(rows, file, range, &places);

	if (row)
		*APPEND(change->functions, change->function_count) = (struct changed_function){
			*row->function ? xstrdup(row->function) :
					 xasprintf("%s:%u", basename(file->path), range.first),
			places
		};
}

static void locate_line(const struct rows *rows, const struct changed_file *file,
			const struct outline_line *shape, struct diff_line *line)
{
	/* Only the first line of a statement is sure to have a row. */
	if (find_rows(rows, file, (struct line_range){ line->number, line->number },
		      &line->places) ||
	    find_rows(rows, file, shape->statement, &line->places))
		return;

	bool is_left_out =
		(shape->function.first && !find_rows(rows, file, shape->function, NULL)) ||
		(shape->branch.first && !find_rows(rows, file, shape->branch, NULL));

	line->sort = is_left_out ? LINE_NOT_BUILT : LINE_NO_CODE;
}

static void locate_lines(struct change *change, const struct rows *rows, struct changed_file *file)
{
	auto_outline outline = outline_read(text_str(&file->after));
	uint32_t last_function = 0;

	for (struct diff_line *line = file->lines; line < file->lines + file->count; line++) {
		if (line->sort == LINE_UNCHANGED || line->number >= outline.count)
			continue;

		const struct outline_line *shape = &outline.lines[line->number];
		bool is_code = line->sort == LINE_OF_CODE;

		if (is_code)
			locate_line(rows, file, shape, line);
		change->has_unseen_part |= is_code && shape->is_in_macro;
		if (is_code && shape->function.first > last_function) {
			last_function = shape->function.first;
			add_function(change, rows, file, shape->function);
		}
	}
}

/* A header counts as built if it is for everyone, or lies beside a file that was. */
static bool is_built(const char *objects, const char *path)
{
	bool has_object = ends_with(path, ".c") || ends_with(path, ".S") || ends_with(path, ".rs");
	auto_free char *sign =
		has_object ? xasprintf("%.*s.o\n", (int)(strrchr(path, '.') - path), path) :
			     xasprintf("%.*s", (int)(basename(path) - path), path);

	return starts_with(path, "include/") || starts_with(path, "arch/x86/include/") ||
	       strstr(objects, sign);
}

static void locate_file(struct change *change, const struct rows *rows, const char *objects,
			struct changed_file *file)
{
	bool has_rows = find_rows(rows, file, (struct line_range){ 0, UINT32_MAX }, NULL);

	if (!file->changes_code || !file->after.length)
		return;
	file->is_left_out = !has_rows && !is_built(objects, file->path);
	for (size_t i = 0; file->is_left_out && i < file->count; i++)
		if (file->lines[i].sort == LINE_OF_CODE)
			file->lines[i].sort = LINE_NOT_BUILT;
	/* The lines of any other C file stay without a place, and so are missed. */
	if (!file->is_left_out && (has_rows || ends_with(file->path, ".h")))
		locate_lines(change, rows, file);
}

void change_locate(struct change *change, const struct image *base, const struct image *patched)
{
	auto_free char *path = path_join(patched->kernel.dir, KBUILD_OBJECTS);
	struct rows rows = read_rows(change, patched);
	auto_text objects = { 0 };

	file_read_plain(path, SIZE_MAX, &objects);
	for (size_t i = 0; i < change->file_count; i++)
		locate_file(change, &rows, text_str(&objects), &change->files[i]);
	free(rows.at);
	/* A macro or a type shows only in the machine code, and rdma-core comes without a diff. */
	if (!change->function_count)
		change_add_differing_functions(change, base, patched);
}
