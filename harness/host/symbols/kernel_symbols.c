#include "host/symbols/kernel_symbols.h"

#include <ctype.h>
#include <dwarf.h>
#include <inttypes.h>

#include "host/kernel/kernel.h"
#include "host/symbols/dwarf_file.h"
#include "triage/judge/kernel_report.h"

#define LINE_LIMIT 1024

struct frame {
	char function[128];
	char module[64]; /* empty for vmlinux */
	uint64_t offset, size;
	bool is_return_address;
};

/* A module or vmlinux. Those that cannot be read are remembered too. */
struct object {
	char *name;
	struct dwarf_file file;
};

struct objects {
	const char *dir;
	struct object *at;
	size_t count;
};

static void objects_free(struct objects *objects)
{
	for (size_t i = 0; i < objects->count; i++) {
		free(objects->at[i].name);
		dwarf_file_close(&objects->at[i].file);
	}
	free(objects->at);
}

static Dwfl_Module *open_module(struct objects *objects, const char *name)
{
	for (size_t i = 0; i < objects->count; i++)
		if (streq(objects->at[i].name, name))
			return objects->at[i].file.module;

	auto_free char *path = *name ? kernel_debug_module(objects->dir, name) :
				       xasprintf("%s/vmlinux", objects->dir);

	/* The log can hold any number of names, so only those of real files are remembered. */
	if (!path || !file_exists(path))
		return NULL;

	struct object *object = APPEND(objects->at, objects->count);

	object->name = xstrdup(name);
	object->file = dwarf_file_open(path);
	return object->file.module;
}

static bool is_symbol_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '.';
}

static bool parse_frame(const char *line, struct frame *frame)
{
	const char *plus = strstr(line, "+0x"), *name = plus;
	int length = 0;

	if (!plus ||
	    sscanf(plus, "+%" SCNx64 "/%" SCNx64 "%n", &frame->offset, &frame->size, &length) != 2)
		return false;
	while (name > line && is_symbol_character(name[-1]))
		name--;
	SET_TEXT(frame->function, "%.*s", (int)(plus - name), name);
	if (sscanf(plus + length, " [%63[A-Za-z0-9_]", frame->module) != 1)
		frame->module[0] = '\0';
	frame->is_return_address =
		frame->offset && !strstr(line, "RIP: ") && !strstr(line, "WARNING: ");
	return *frame->function && frame->offset <= frame->size;
}

/*
 * Static functions can share a name. The log's size, which is the distance to the next
 * symbol and so may include padding, tells them apart.
 */
static bool find_function(Dwfl_Module *module, const struct frame *frame, GElf_Addr *address)
{
	int count = dwfl_module_getsymtab(module);
	uint64_t least_padding = UINT64_MAX;

	for (int i = 1; i < count; i++) {
		GElf_Addr start;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);

		if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    !streq(name, frame->function) || symbol.st_size > frame->size ||
		    symbol.st_size < frame->offset || frame->size - symbol.st_size >= least_padding)
			continue;
		least_padding = frame->size - symbol.st_size;
		*address = start;
	}
	return least_padding != UINT64_MAX;
}

/* A developer's tree gives its files absolute paths. */
static void add_position(const char *dir, const char *file, Dwarf_Word line, struct text *out)
{
	if (starts_with(file, dir) && file[strlen(dir)] == '/')
		file += strlen(dir) + 1;
	text_printf(out, " %s:%" PRIu64, dwarf_path_within_tree(file), line);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

/* Adds the functions that were inlined at @address within @scope, from the innermost outwards. */
static void add_inlined(const char *dir, Dwarf_Files *files, Dwarf_Die *scope, Dwarf_Addr address,
			struct text *out)
{
	Dwarf_Die child;
	int end = dwarf_child(scope, &child);

	while (!end && dwarf_haspc(&child, address) <= 0)
		end = dwarf_siblingof(&child, &child);
	if (!end)
		add_inlined(dir, files, &child, address, out);
	if (dwarf_tag(scope) != DW_TAG_inlined_subroutine || !dwarf_diename(scope))
		return;
	text_printf(out, " in %s, inlined at", dwarf_diename(scope));
	add_position(dir,
		     dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL) ?: "?",
		     number_of(scope, DW_AT_call_line), out);
}

static void add_source_line(struct objects *objects, const char *line, struct text *out)
{
	struct frame frame;
	Dwarf_Addr address = 0, bias;
	Dwarf_Files *files;
	int number;

	if (!parse_frame(line, &frame))
		return;

	Dwfl_Module *module = open_module(objects, frame.module);

	if (!module || !find_function(module, &frame, &address))
		return;
	/* A return address may already belong to the line after the call. */
	address += frame.offset - frame.is_return_address;

	Dwarf_Die *unit = dwarf_unit_at(module, address, &bias);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;

	if (!file || dwarf_lineno(row, &number))
		return;
	add_position(objects->dir, file, (Dwarf_Word)number, out);
	if (!dwarf_getsrcfiles(unit, &files, NULL))
		add_inlined(objects->dir, files, unit, address - bias, out);
}

void kernel_symbols_annotate(const char *kernel_dir, const char *log, struct text *out)
{
	AUTO(objects_free) struct objects objects = { .dir = kernel_dir };

	while (*log) {
		size_t length = strcspn(log, "\r\n");
		size_t ending = strspn(log + length, "\r\n");
		char line[LINE_LIMIT];

		text_add(out, log, length);
		if (kernel_dir && length < sizeof(line)) {
			SET_TEXT(line, "%.*s", (int)length, log);
			add_source_line(&objects, line, out);
		}
		text_add(out, log + length, ending);
		log += length + ending;
	}
}

static json_t *frames_json(const struct kernel_report *report)
{
	json_t *frames = json_array();

	for (size_t i = 0; i < report->depth; i++)
		json_array_append_new(frames, json_string(report->stack[i]));
	if (!report->depth && *report->frame)
		json_array_append_new(frames, json_string(report->frame));
	return frames;
}

static void add_frames(const char *log, struct finding *finding)
{
	struct kernel_report report;

	for (size_t offset = 0; kernel_report_next(log, &offset, &report);) {
		if (streq(report.title, finding->title)) {
			json_object_set_new(finding->facts, "frames", frames_json(&report));
			return;
		}
	}
}

static void add_sources(const char *kernel_dir, json_t *order)
{
	json_t *step;
	size_t i;

	json_array_foreach(order, i, step) {
		const char *frame = json_text(step, "frame");
		auto_text annotated = { 0 };

		kernel_symbols_annotate(kernel_dir, frame, &annotated);
		if (annotated.length > strlen(frame))
			json_object_set_new(step, "source",
					    json_plain(annotated.data + strlen(frame) + 1));
	}
}

void kernel_symbols_add_frames(const char *kernel_dir, const char *log, struct findings *findings)
{
	auto_text annotated = { 0 };

	for (size_t i = 0; i < findings->count; i++) {
		add_sources(kernel_dir, json_object_get(findings->at[i].facts, "order"));
		if (!streq(findings->at[i].kind, "kernel"))
			continue;
		if (!annotated.length)
			kernel_symbols_annotate(kernel_dir, log, &annotated);
		add_frames(text_str(&annotated), &findings->at[i]);
	}
}
