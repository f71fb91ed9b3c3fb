#include "host/symbols/source.h"

#include <dwarf.h>

#include "host/symbols/dwarf_file.h"
#include "host/symbols/instructions.h"

/* A function as it is written, whether or not the compiler kept it as one. */
struct definition {
	const char *name;
	int first_line, unwinding_line;
};

struct unit {
	const struct code_map *map;
	struct source *source;
	/* What to add to an address in each of the map's regions to get its offset. */
	const uint64_t *shifts;
	Dwarf_Addr bias;
	/* The headers whose lines are wanted too; may be NULL. */
	const struct names *headers;
	const char *file;
	struct definition *definitions;
	size_t definition_count;
};

static const char *keep(struct source *source, const char *string)
{
	names_add(&source->strings, string);
	return source->strings.at[source->strings.count - 1];
}

static bool is_unwinding_label(Dwarf_Die *die)
{
	static const char *const words[] = { "err", "fail", "unwind", "undo", "abort" };
	const char *name = dwarf_tag(die) == DW_TAG_label ? dwarf_diename(die) : NULL;

	for (size_t i = 0; name && i < ARRAY_SIZE(words); i++)
		if (strstr(name, words[i]))
			return true;
	return false;
}

static bool is_own_file(const struct unit *unit, const char *path)
{
	return path && streq(basename(path), basename(unit->file));
}

static bool is_declared_here(const struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;

	/* DWARF 5 gives the unit's own file the index 0, which libdw reads as no file. */
	return (!dwarf_formudata(dwarf_attr(die, DW_AT_decl_file, &attribute), &index) && !index) ||
	       is_own_file(unit, dwarf_decl_file(die));
}

static void add_definition(struct unit *unit, Dwarf_Die *function)
{
	struct definition definition = { .unwinding_line = INT32_MAX };
	Dwarf_Die child;
	int line;

	if (dwarf_tag(function) != DW_TAG_subprogram || !dwarf_hasattr(function, DW_AT_name) ||
	    dwarf_hasattr(function, DW_AT_declaration) || !is_declared_here(unit, function) ||
	    dwarf_decl_line(function, &definition.first_line))
		return;
	definition.name = keep(unit->source, dwarf_diename(function) ?: "?");
	for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child))
		if (is_unwinding_label(&child) && !dwarf_decl_line(&child, &line))
			definition.unwinding_line = MIN(definition.unwinding_line, line);
	*APPEND(unit->definitions, unit->definition_count) = definition;
}

static const struct definition *definition_over(const struct unit *unit, int line)
{
	const struct definition *best = NULL;

	for (size_t i = 0; i < unit->definition_count; i++)
		if (unit->definitions[i].first_line <= line &&
		    (!best || unit->definitions[i].first_line > best->first_line))
			best = &unit->definitions[i];
	return best;
}

/* The compiler may put a block's first instructions before its call of the probe. */
static ssize_t point_of_block(const struct code_map *map, const struct code_region *region,
			      uint32_t offset)
{
	ssize_t point = code_map_point_over(map, offset);

	if (point < 0 || (size_t)point + 1 == map->point_count)
		return point;

	uint32_t start = map->points[point].start, next = map->points[point + 1].start;

	return point + (!instructions_run_straight(region, start, offset) &&
			code_map_function(map, next) == code_map_function(map, offset) &&
			instructions_run_straight(region, offset, next));
}

static ssize_t point_at(const struct unit *unit, Dwarf_Addr address)
{
	for (size_t i = 0; i < unit->map->region_count; i++) {
		const struct code_region *region = &unit->map->regions[i];
		uint64_t offset = address + unit->bias + unit->shifts[i];

		if (offset - region->start >= region->size)
			continue;

		const struct code_function *function =
			code_map_function(unit->map, (uint32_t)offset);

		/* The code of KASAN's constructor is attributed to the last line of each file. */
		if (function && starts_with(function->name ?: "", "_sub_"))
			return -1;
		return point_of_block(unit->map, region, (uint32_t)offset);
	}
	return -1;
}

/* NULL unless @path is one of the wanted headers. */
static const char *wanted_header(const struct unit *unit, const char *path)
{
	for (size_t i = 0; path && unit->headers && i < unit->headers->count; i++)
		if (streq(dwarf_path_within_tree(path), unit->headers->at[i]))
			return unit->headers->at[i];
	return NULL;
}

static void add_row(const struct unit *unit, Dwarf_Line *row)
{
	bool is_statement, is_end;
	Dwarf_Addr address;
	int number;

	if (dwarf_lineaddr(row, &address) || dwarf_lineno(row, &number) ||
	    dwarf_linebeginstatement(row, &is_statement) || dwarf_lineendsequence(row, &is_end) ||
	    !is_statement || is_end)
		return;

	const char *path = dwarf_linesrc(row, NULL, NULL), *header = wanted_header(unit, path);

	if (!header && !is_own_file(unit, path))
		return;

	const struct definition *definition =
		header ? &(struct definition){ "", 0, INT32_MAX } : definition_over(unit, number);
	ssize_t point = point_at(unit, address);

	if (definition && point >= 0)
		*APPEND(unit->source->lines, unit->source->count) = (struct source_line){
			.file = header ?: unit->file,
			.function = definition->name,
			.number = (uint32_t)number,
			.point = (size_t)point,
			.unwinds = number >= definition->unwinding_line,
		};
}

static void read_unit(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Lines *rows;
	Dwarf_Die child;
	size_t count;

	if (!dwarf_diename(die) || dwarf_getsrclines(die, &rows, &count))
		return;
	unit->file = keep(unit->source, dwarf_path_within_tree(dwarf_diename(die)));
	unit->definition_count = 0;
	for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
		add_definition(unit, &child);
	for (size_t i = 0; i < count; i++)
		add_row(unit, dwarf_onesrcline(rows, i));
}

/* libdw gives the sections addresses of its own. Any symbol in a section shows the shift. */
static uint64_t *find_shifts(Dwfl_Module *module, const struct code_map *map)
{
	uint64_t *shifts = xcalloc(map->region_count, sizeof(*shifts));
	GElf_Word section;
	GElf_Addr address;
	GElf_Sym symbol;
	GElf_Ehdr header;
	Elf *elf;

	for (int i = 1; dwfl_module_getsym_info(module, i, &symbol, &address, &section, &elf, NULL);
	     i++)
		for (size_t k = 0; k < map->region_count; k++)
			if (map->regions[k].section == section && gelf_getehdr(elf, &header))
				shifts[k] = symbol.st_value - address +
					    (header.e_type == ET_REL ? map->regions[k].start : 0);
	return shifts;
}

struct source source_read(const struct code_map *map, const struct names *headers)
{
	auto_dwarf_file file = dwarf_file_open(map->path);
	auto_free uint64_t *shifts = file.module ? find_shifts(file.module, map) : NULL;
	struct source source = { 0 };
	struct unit unit = { .map = map, .source = &source, .shifts = shifts, .headers = headers };

	for (Dwarf_Die *die = NULL;
	     file.module && (die = dwfl_module_nextcu(file.module, die, &unit.bias));)
		read_unit(&unit, die);
	free(unit.definitions);
	return source;
}

void source_free(struct source *source)
{
	free(source->lines);
	names_free(&source->strings);
}
