/*
 * rdma-core, loaded at run time so that a scenario can unload it. Ops call its functions by
 * name: the build gives each one a trampoline that jumps through a slot filled in here.
 */
#pragma once

#include <setjmp.h>

#include "base/error.h"
#include "guest/runtime/objects.h"

#define LIBIBVERBS "libibverbs.so.1"
#define LIBRDMACM "librdmacm.so.1"

/* A function that this version of the library lacks jumps here. */
extern __thread jmp_buf library_lacks_function;

bool op_calls_librdmacm(const struct op *op);
/* Makes the library's functions callable. Loads it for good unless a scenario has. */
int library_bind(const char *name, struct error *error);
/* Whether any object would be left dangling if the library were unloaded. */
bool library_is_in_use(const struct objects *objects, const char *name);
bool op_may_unload(const struct op *op);
/* Call after dlclose(). */
void library_note_unloads(struct objects *objects);
/* How many times a library has really been unloaded. */
unsigned int library_unload_count(void);
