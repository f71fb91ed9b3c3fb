#include "inject/stack.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <unwind.h>

extern const char __executable_start[], etext[];

bool stack_is_own_code(uintptr_t address)
{
	return address >= (uintptr_t)__executable_start && address < (uintptr_t)etext;
}

struct code_place stack_place(uintptr_t address)
{
	static uintptr_t loader;
	struct dl_find_object object;

	if (_dl_find_object((void *)address, &object))
		return (struct code_place){ 0 };

	uintptr_t base = (uintptr_t)object.dlfo_map_start;

	return (struct code_place){
		.offset = address - base,
		.in_library = base != (uintptr_t)__executable_start &&
			      base != (loader ?: (loader = getauxval(AT_BASE))),
	};
}

bool stack_is_libc(uintptr_t address)
{
	static struct dl_find_object libc;

	if (!libc.dlfo_map_end)
		_dl_find_object((void *)(uintptr_t)fclose, &libc);
	return address >= (uintptr_t)libc.dlfo_map_start && address < (uintptr_t)libc.dlfo_map_end;
}

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *argument)
{
	struct frames *frames = argument;
	int interrupted = 0;
	uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

	/* A return address may already belong to the next function. */
	frames->at[frames->count++] = address - !interrupted;
	return frames->count < DEEPEST_STACK ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void stack_capture(struct frames *frames)
{
	frames->count = 0;
	_Unwind_Backtrace(collect, frames);
}

void stack_name(const struct frames *frames, char *text, size_t size)
{
	size_t length = 0;

	text[0] = '\0';

	for (size_t i = 0; i < frames->count; i++) {
		struct code_place place = stack_place(frames->at[i]);
		const char *gap = length ? " " : "";
		Dl_info info;

		if (!place.in_library || !dladdr((void *)frames->at[i], &info) ||
		    starts_with(basename(info.dli_fname), "libc.so"))
			continue;
		if (info.dli_sname)
			format_into(text + length, size - length, "%s%s", gap, info.dli_sname);
		else
			format_into(text + length, size - length, "%s%s+%#" PRIxPTR, gap,
				    basename(info.dli_fname), place.offset);
		length += strlen(text + length);
	}
}

void stack_describe(char *text, size_t size)
{
	struct frames frames;

	stack_capture(&frames);
	stack_name(&frames, text, size);
}

static bool is_allocator(const char *name, size_t length)
{
	return memmem(name, length, "alloc", strlen("alloc")) || starts_with(name, "kmemleak");
}

void stack_from_kernel(const char *lines, char *text, size_t size)
{
	bool has_modules = strstr(lines, "]\n") || ends_with(lines, "]");
	size_t length = 0;

	text[0] = '\0';
	for (const char *offset = lines; (offset = strstr(offset, "+0x")); offset++) {
		const char *name = offset;

		while (name > lines && name[-1] != ' ' && name[-1] != '\n')
			name--;

		size_t name_length = strcspn(name, "+.");

		if (has_modules ? offset[strcspn(offset, "\n") - 1] != ']' :
				  !length && is_allocator(name, name_length))
			continue;
		format_into(text + length, size - length, "%s%.*s", length ? " " : "",
			    (int)name_length, name);
		length += strlen(text + length);
	}
}

void stack_first_module_frame(const char *lines, char *text, size_t size)
{
	const char *end = strstr(lines, "]\n"), *start = end;

	while (start && start > lines && start[-1] != '\n')
		start--;
	format_into(text, size, "%.*s", end ? (int)(end + 1 - start) : 0, start ?: "");
}
