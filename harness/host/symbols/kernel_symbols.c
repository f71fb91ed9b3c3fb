#include "host/symbols/kernel_symbols.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/file.h"
#include "host/symbols/dwarf_file.h"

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

	auto_free char *path = *name ? xasprintf("%s/debug/%s.ko", objects->dir, name) :
				       xasprintf("%s/vmlinux", objects->dir);

	/* Names come from the log: only those of real files may take up room. */
	if (!file_exists(path))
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

static void add_source_line(struct objects *objects, const char *line, struct text *out)
{
	struct frame frame;
	GElf_Addr address = 0;
	int number;

	if (!parse_frame(line, &frame))
		return;

	Dwfl_Module *module = open_module(objects, frame.module);

	if (!module || !find_function(module, &frame, &address))
		return;

	/* A return address may already belong to the line after the call. */
	Dwfl_Line *row =
		dwfl_module_getsrc(module, address + frame.offset - frame.is_return_address);
	const char *file = row ? dwfl_lineinfo(row, NULL, &number, NULL, NULL, NULL) : NULL;

	if (file)
		text_printf(out, " %s:%d", dwarf_path_within_tree(file), number);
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
