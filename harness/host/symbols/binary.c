#include "host/symbols/binary.h"

#include "base/hash.h"

#include "host/symbols/instructions.h"
#include "wire/place.h"

#define CALL_OPCODE 0xe8
#define CALL_SIZE 5U
/* Version 1, with the count as 4 bytes, and addresses as 4 bytes from the section's start. */
#define FRAME_INDEX_HEAD "\x01\x1b\x03\x3b"

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
	Elf_Data *data;
};

/* Start with { 0 }. Sections without contents are skipped. */
static bool next_section(Elf *elf, struct section *section)
{
	size_t names;

	while (!elf_getshdrstrndx(elf, &names) &&
	       (section->handle = elf_nextscn(elf, section->handle))) {
		section->data = elf_getdata(section->handle, NULL);
		if (gelf_getshdr(section->handle, &section->header) && section->data &&
		    section->data->d_buf &&
		    (section->name = elf_strptr(elf, names, section->header.sh_name)))
			return true;
	}
	return false;
}

static void add_region(struct code_map *map, const struct section *section, uint64_t start)
{
	if (start + section->data->d_size <= PROBE_MODULE_SPAN)
		*APPEND(map->regions, map->region_count) = (struct code_region){
			.bytes = section->data->d_buf,
			.start = (uint32_t)start,
			.size = (uint32_t)section->data->d_size,
			.section = elf_ndxscn(section->handle),
		};
}

static const struct code_region *region_of(const struct code_map *map, size_t section)
{
	for (size_t i = 0; i < map->region_count; i++)
		if (map->regions[i].section == section)
			return &map->regions[i];
	return NULL;
}

static void add_symbols(Elf *elf, const struct section *table, bool relocatable,
			struct code_map *map)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table->data, i, &symbol); i++) {
		const struct code_region *region = region_of(map, symbol.st_shndx);
		const char *name = elf_strptr(elf, table->header.sh_link, symbol.st_name);

		/* The kernel gives the padding before each function a symbol. */
		if (!region || !name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    starts_with(name, "__pfx_"))
			continue;
		*APPEND(map->functions, map->function_count) = (struct code_function){
			.name = name,
			.start = (uint32_t)symbol.st_value + (relocatable ? region->start : 0),
		};
	}
}

/* The kernel's loader puts the code sections one after the other, and the .init ones apart. */
static void lay_out_module(Elf *elf, struct code_map *map)
{
	uint64_t end = 0;

	for (struct section section = { 0 }; next_section(elf, &section);) {
		uint64_t alignment = MAX(section.header.sh_addralign, 1);

		if (!(section.header.sh_flags & SHF_EXECINSTR) ||
		    starts_with(section.name, ".init"))
			continue;
		end = (end + alignment - 1) / alignment * alignment;
		add_region(map, &section, end);
		end += section.header.sh_size;
	}
}

static void add_point(struct code_map *map, uint64_t offset, uint64_t start)
{
	*APPEND(map->points, map->point_count) =
		(struct code_point){ (uint32_t)offset, (uint32_t)start };
}

static void add_reference(struct code_map *map, const struct code_region *code,
			  const GElf_Rela *entry, const GElf_Sym *symbol, const char *name)
{
	const struct code_region *target = region_of(map, symbol->st_shndx);
	bool is_relative = GELF_R_TYPE(entry->r_info) == R_X86_64_PC32 ||
			   GELF_R_TYPE(entry->r_info) == R_X86_64_PLT32;
	/* A relative address counts from the end of its four bytes. */
	uint64_t to = symbol->st_value + (uint64_t)entry->r_addend + (is_relative ? 4 : 0);

	if (*name || target)
		*APPEND(map->references, map->reference_count) = (struct code_reference){
			.from = code->start + (uint32_t)entry->r_offset,
			.name = *name ? name : NULL,
			.to = target ? target->start + (uint32_t)to : 0,
		};
}

static void add_relocated(Elf *elf, const struct section *relocations,
			  const struct section *symbols, struct code_map *map)
{
	const struct code_region *code = region_of(map, relocations->header.sh_info);
	bool lists_functions = streq(relocations->name, ".rela__mcount_loc");
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; (code || lists_functions) && gelf_getrela(relocations->data, i, &entry) &&
			gelf_getsym(symbols->data, (int)GELF_R_SYM(entry.r_info), &symbol);
	     i++) {
		const char *name = elf_strptr(elf, symbols->header.sh_link, symbol.st_name) ?: "";
		const struct code_region *target = region_of(map, symbol.st_shndx);

		if (lists_functions && target && map->grain != GRAIN_BLOCK) {
			uint64_t at = target->start + symbol.st_value + (uint64_t)entry.r_addend;

			map->grain = GRAIN_FUNCTION;
			add_point(map, at, at);
		}
		/* Only calls count: after a jump, the probe would see the caller's address. */
		if (code && streq(name, "__sanitizer_cov_trace_pc") &&
		    entry.r_offset - 1 < code->size &&
		    code->bytes[entry.r_offset - 1] == CALL_OPCODE) {
			uint64_t at = code->start + entry.r_offset - 1;

			map->grain = GRAIN_BLOCK;
			add_point(map, at + CALL_SIZE - 1, at);
		} else if (code) {
			add_reference(map, code, &entry, &symbol, name);
		}
	}
}

void binary_read_module(Elf *elf, struct code_map *map)
{
	struct section symbols = { 0 };

	lay_out_module(elf, map);
	while (next_section(elf, &symbols) && symbols.header.sh_type != SHT_SYMTAB)
		;
	if (!symbols.handle)
		return;
	add_symbols(elf, &symbols, true, map);
	for (struct section section = { 0 }; next_section(elf, &section);)
		if (section.header.sh_type == SHT_RELA)
			add_relocated(elf, &section, &symbols, map);
}

/* The unwinder's index lists the functions that have no symbol, too. */
static void add_frames(const struct section *index, struct code_map *map)
{
	const uint8_t *bytes = index->data->d_buf;
	int32_t distance;

	if (index->data->d_size < 12 || memcmp(bytes, FRAME_INDEX_HEAD, 4) != 0)
		return;
	for (size_t at = 12; at + 8 <= index->data->d_size; at += 8) {
		memcpy(&distance, bytes + at, sizeof(distance));

		uint32_t start = (uint32_t)index->header.sh_addr + (uint32_t)distance;

		if (code_map_region(map, start))
			APPEND(map->functions, map->function_count)->start = start;
	}
}

void binary_read_library(Elf *elf, struct code_map *map)
{
	for (struct section section = { 0 }; next_section(elf, &section);)
		if (streq(section.name, ".text"))
			add_region(map, &section, section.header.sh_addr);
	if (map->region_count != 1)
		return;
	for (struct section section = { 0 }; next_section(elf, &section);) {
		if (section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM)
			add_symbols(elf, &section, false, map);
		if (streq(section.name, ".eh_frame_hdr"))
			add_frames(&section, map);
	}

	auto_free bool *starts = instructions_find_blocks(map->regions);

	for (uint32_t i = 0; starts && i < map->regions->size; i++)
		if (starts[i])
			add_point(map, map->regions->start + i, map->regions->start + i);
	map->grain = starts ? GRAIN_BLOCK : GRAIN_NONE;
}

uint64_t binary_hash(Elf *elf)
{
	uint64_t hash = 0;

	for (struct section section = { 0 }; next_section(elf, &section);)
		if ((section.header.sh_flags & SHF_ALLOC) &&
		    section.header.sh_type == SHT_PROGBITS && !streq(section.name, "__bug_table") &&
		    !streq(section.name, ".BTF"))
			hash = XXH64(section.data->d_buf, section.data->d_size, hash);
	return hash;
}
