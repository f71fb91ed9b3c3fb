/* The executor's own process: its libraries, and its handles. */
#include <dlfcn.h>

#include "guest/runtime/library.h"
#include "ops/process.h"

KIND(library, void *, "lib", .flags = KIND_CONTAINER);

#define OP_FAMILY process_family

static const struct constant library_names[] = {
	{ "librdmacm", 0, NULL },
	{ "libibverbs", 1, NULL },
	{ 0 },
};

static const char *library_string(int64_t library)
{
	return library ? LIBIBVERBS : LIBRDMACM;
}

static inline const char *library_opened(const struct step *step)
{
	return library_string(step->objects->scenario->calls[step->call->args[0]].args[0]);
}

OP(dlopen, MAKES(library), STRING(name, library_names, library_string, 0, .always_shown = true),
   ROW(.flags = OP_LEADS | OP_FRESH | OP_NO_FAULTS, .weight = 2))
{
	return dlopen(name, RTLD_NOW);
}

OP(dlclose, RETURNS(minus_one), RELEASES(library, lib),
   SKIP_IF(library_is_in_use(step->objects, library_opened(step))),
   THEN(library_note_unloads(step->objects)), ROW(.flags = OP_FRESH | OP_NO_FAULTS | OP_NEEDS_MAIN))
{
	return dlclose(lib);
}

OP(forget, RETURNS_NOTHING, ANY_HANDLE(handle),
   ROW(.flags = OP_FORGETS | OP_BY_HAND | OP_NO_FAULTS))
{
}
