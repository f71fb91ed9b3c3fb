/* This thread's call stack, as far as it lies in libraries. */
#pragma once

#include "base/util.h"

/* Where an address is in its library, which is the same wherever that was loaded. */
struct code_place {
	uintptr_t offset;
	/* False for this program and for the dynamic loader. */
	bool in_library;
};

#define DEEPEST_STACK 20

struct frames {
	uintptr_t at[DEEPEST_STACK];
	size_t count;
};

struct code_place stack_place(uintptr_t address);
bool stack_is_own_code(uintptr_t address);
bool stack_is_libc(uintptr_t address);
void stack_capture(struct frames *frames);
/*
 * Names the library frames from the innermost outwards, with spaces between them. A function
 * that is not exported shows as "library+0xoffset".
 */
void stack_name(const struct frames *frames, char *text, size_t size);
/* Both of those at once. */
void stack_describe(char *text, size_t size);
/*
 * The same text from the kernel's lines of "name+0x1/0x2 [module]": the frames in modules,
 * or if there are none, those outside the allocator.
 */
void stack_from_kernel(const char *lines, char *text, size_t size);
/* The first of those lines that is in a module, or "". */
void stack_first_module_frame(const char *lines, char *text, size_t size);
