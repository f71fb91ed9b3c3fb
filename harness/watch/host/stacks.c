#include "watch/host/stacks.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <sys/stat.h>

#include "triage/judge/finding.h"

#define CAUSE_FRAMES 2

struct stack_module {
	char *path;
	Dwfl *session;
	/* NULL if the file cannot be read. */
	Dwfl_Module *module;
};

struct site {
	uint64_t key;
	/* The raw frames from the guest; NULL once they have been symbolized. */
	char *text;
	struct stack stack;
};

static int compare_sites(const void *a, const void *b)
{
	uint64_t left = ((const struct site *)a)->key, right = ((const struct site *)b)->key;

	return (left > right) - (left < right);
}

void stacks_learn(struct stacks *stacks, uint64_t site, const char *text)
{
	if (tfind(&(struct site){ .key = site }, &stacks->sites, compare_sites))
		return;

	struct site *entry = xcalloc(1, sizeof(*entry));

	*entry = (struct site){ .key = site, .text = xstrdup(text) };
	tsearch(entry, &stacks->sites, compare_sites);
}

/* Looks only in installed debug packages, since libdw's own search would ask debuginfod servers. */
static int find_debug_file(Dwfl_Module *module, void **data MAYBE_UNUSED,
			   const char *name MAYBE_UNUSED, Dwarf_Addr base MAYBE_UNUSED,
			   const char *file MAYBE_UNUSED, const char *link MAYBE_UNUSED,
			   GElf_Word checksum MAYBE_UNUSED, char **found MAYBE_UNUSED)
{
	const unsigned char *id;
	GElf_Addr ignored;
	int length = dwfl_module_build_id(module, &id, &ignored);
	auto_text path = { 0 };

	text_puts(&path, "/usr/lib/debug/.build-id/");
	for (int i = 0; i < length; i++)
		text_printf(&path, i ? "%02x" : "%02x/", id[i]);
	text_puts(&path, ".debug");
	return open(path.data, O_RDONLY | O_CLOEXEC);
}

static Dwfl_Module *open_module(struct stacks *stacks, const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file };
	struct stat status;

	for (size_t i = 0; i < stacks->module_count; i++)
		if (streq(stacks->modules[i].path, path))
			return stacks->modules[i].module;
	/* The path comes from the guest, and opening a pipe or a device could block. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;

	struct stack_module *entry = APPEND(stacks->modules, stacks->module_count);

	entry->path = xstrdup(path);
	entry->session = dwfl_begin(&callbacks);
	entry->module = dwfl_report_elf(entry->session, path, path, -1, 0, true);
	dwfl_report_end(entry->session, NULL, NULL);
	return entry->module;
}

static void add_frame(struct stack *stack, const char *path, uint64_t offset, const char *function,
		      const char *file, int line)
{
	/* Skip verbs.h's inline functions, so that the stack starts in the program's own code. */
	if (file && ends_with(file, "infiniband/verbs.h"))
		return;

	struct frame *frame = APPEND(stack->at, stack->count);

	/* The compiler's copies of a function have names like "setup.constprop.0". */
	SET_TEXT(frame->function, "%.*s", (int)strcspn(function, ".@"), function);
	SET_TEXT(frame->module, "%s", basename(path));
	frame->offset = offset;
	if (*function && file)
		SET_TEXT(frame->text, "%s (%s:%d)", frame->function, basename(file), line);
	else if (*function)
		SET_TEXT(frame->text, "%s (%s+%#" PRIx64 ")", frame->function, frame->module,
			 offset);
	else
		SET_TEXT(frame->text, "%s+%#" PRIx64, frame->module, offset);
}

static Dwarf_Word die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

/* libdw's look-up needs .debug_aranges, which clang omits, so fall back to scanning the units. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

/* Adds the function at the address and those that it was inlined into. False without DWARF. */
static bool add_source_frames(struct stack *stack, Dwfl_Module *module, const char *path,
			      Dwarf_Addr address)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = unit_at(module, address, &bias);
	Dwarf_Line *place = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
	auto_free Dwarf_Die *innermost = NULL, *scopes = NULL;
	Dwarf_Files *files;
	int line = 0;

	if (!place || dwarf_getsrcfiles(unit, &files, NULL) ||
	    dwarf_getscopes(unit, address - bias, &innermost) <= 0)
		return false;

	const char *file = dwarf_linesrc(place, NULL, NULL);
	int count = dwarf_getscopes_die(innermost, &scopes);

	dwarf_lineno(place, &line);
	for (int i = 0; i < count; i++) {
		int tag = dwarf_tag(&scopes[i]);

		if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
			continue;
		add_frame(stack, path, address, dwarf_diename(&scopes[i]) ?: "", file, line);
		if (tag == DW_TAG_subprogram)
			return true;
		file = dwarf_filesrc(files, die_number(&scopes[i], DW_AT_call_file), NULL, NULL);
		line = (int)die_number(&scopes[i], DW_AT_call_line);
	}
	return false;
}

static void add_machine_frames(struct stacks *stacks, struct stack *stack, const char *path,
			       uint64_t address)
{
	Dwfl_Module *module = open_module(stacks, path);
	GElf_Sym symbol = { 0 };
	GElf_Off within = 0;

	if (module && add_source_frames(stack, module, path, address))
		return;

	const char *name =
		module ? dwfl_module_addrinfo(module, address, &within, &symbol, NULL, NULL, NULL) :
			 NULL;

	add_frame(stack, path, address, name && within < symbol.st_size ? name : "", NULL, 0);
}

static bool is_system(const struct frame *frame)
{
	static const char *const prefixes[] = { "libc.so",  "ld-linux", "linux-vdso", "libffi",
						"_ctypes.", "libasan",	"libstdc++",  "libgcc_s" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(frame->module, prefixes[i]))
			return true;
	return false;
}

static bool is_library(const struct frame *frame)
{
	return starts_with(frame->module, "libibverbs.") ||
	       starts_with(frame->module, "librdmacm.") || starts_with(frame->module, "libnl-") ||
	       strstr(frame->module, "-rdmav");
}

/* Drops the outermost frames that start a process or a thread, which every stack has. */
static void drop_start_up(struct stack *stack)
{
	size_t count = stack->count;

	/* The outermost frame of the main thread is the program's own _start. */
	if (count > 2 && starts_with(stack->at[count - 2].function, "__libc_start_main"))
		count--;
	while (count && is_system(&stack->at[count - 1]))
		count--;
	stack->count = count ?: stack->count;
}

static void symbolize(struct stacks *stacks, struct site *site)
{
	auto_free char *text = TAKE(site->text);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *place = strsep(&line, " ");
		uint64_t number = strtoull(place, NULL, 0);

		if (line && starts_with(place, "0x")) {
			add_machine_frames(stacks, &site->stack, line, number);
			continue;
		}

		const char *function = strsep(&line, " ");

		if (line)
			add_frame(&site->stack, line, number, function ?: "", line, (int)number);
	}
	drop_start_up(&site->stack);
}

const struct stack *stacks_get(struct stacks *stacks, uint64_t site)
{
	static const struct stack unknown;
	struct site **found = tfind(&(struct site){ .key = site }, &stacks->sites, compare_sites);

	if (found && (*found)->text)
		symbolize(stacks, *found);
	return found ? &(*found)->stack : &unknown;
}

static void free_site(void *entry)
{
	struct site *site = entry;

	free(site->text);
	free(site->stack.at);
	free(site);
}

void stacks_free(struct stacks *stacks)
{
	tdestroy(stacks->sites, free_site);
	for (size_t i = 0; i < stacks->module_count; i++) {
		free(stacks->modules[i].path);
		dwfl_end(stacks->modules[i].session);
	}
	free(stacks->modules);
}

static bool is_program(const struct frame *frame)
{
	/* A Python extension, such as pyverbs, is only glue between the script and the library. */
	return !is_system(frame) && !is_library(frame) && !strstr(frame->module, ".cpython-");
}

static const struct frame *stack_caller(const struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (is_program(&stack->at[i]))
			return &stack->at[i];
	return NULL;
}

const char *stack_caller_name(const struct stack *stack)
{
	const struct frame *frame = stack_caller(stack);

	if (!frame)
		return "";
	return *frame->function && !streq(frame->function, "<module>") ? frame->function :
									 frame->module;
}

const char *stack_library_function(const struct stack *stack, bool innermost)
{
	const char *name = "";

	for (size_t i = 0; i < stack->count && !is_program(&stack->at[i]) && !(innermost && *name);
	     i++)
		if (is_library(&stack->at[i]) && *stack->at[i].function)
			name = stack->at[i].function;
	return name;
}

void stack_add_cause(const struct stack *stack, struct text *cause)
{
	for (size_t i = 0, added = 0; i < stack->count && added < CAUSE_FRAMES; i++) {
		const struct frame *frame = &stack->at[i];

		if (!is_program(frame))
			continue;
		/*
		 * Prefer the function to the file name, because a program may be built under any
		 * name.
		 */
		text_printf(cause, " %s", *frame->function ? frame->function : frame->module);
		added += *frame->function ? 1 : CAUSE_FRAMES;
	}
}

json_t *stack_json(const struct stack *stack)
{
	json_t *frames = json_array();

	for (size_t i = 0; i < stack->count; i++)
		json_array_append_new(frames, json_plain(stack->at[i].text));
	return frames;
}

int stack_compare(const struct stack *one, const struct stack *other)
{
	for (size_t depth = 1; depth <= MIN(one->count, other->count); depth++) {
		const struct frame *left = &one->at[one->count - depth],
				   *right = &other->at[other->count - depth];
		int order = strcmp(left->module, right->module) ?:
				    (left->offset > right->offset) - (left->offset < right->offset);

		if (order)
			return order;
	}
	return (one->count > other->count) - (one->count < other->count);
}
