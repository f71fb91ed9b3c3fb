#include "guest/runtime/library.h"

#include <dlfcn.h>
#include <errno.h>

typedef void any_function(void);

/* The layout that cmake/Trampolines.cmake writes. A list ends in a slot without a name. */
struct slot {
	any_function *target;
	const char *name;
};

extern struct slot libibverbs_slots[], librdmacm_slots[];

static struct library {
	const char *name;
	struct slot *slots;
	bool bound;
} libraries[] = {
	{ LIBIBVERBS, libibverbs_slots, false },
	{ LIBRDMACM, librdmacm_slots, false },
};

static unsigned int unloads;

__thread jmp_buf library_lacks_function;

static void lacking(void)
{
	longjmp(library_lacks_function, 1);
}

static int bind_slots(struct library *library, struct error *error)
{
	void *loaded = dlopen(library->name, RTLD_NOW | RTLD_NOLOAD);
	void *handle = loaded ?: dlopen(library->name, RTLD_NOW);

	if (!handle)
		return error_set(error, -ENOENT, "cannot load rdma-core: %s", dlerror());
	for (struct slot *slot = library->slots; slot->name; slot++)
		slot->target = (any_function *)dlsym(handle, slot->name) ?: lacking;
	if (loaded)
		dlclose(loaded);
	library->bound = true;
	return 0;
}

int library_bind(const char *name, struct error *error)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(libraries); i++)
		if (!libraries[i].bound && streq(libraries[i].name, name))
			return bind_slots(&libraries[i], error);
	return 0;
}

bool op_calls_librdmacm(const struct op *op)
{
	return op->family->library && streq(op->family->library, LIBRDMACM);
}

static bool is_from(const struct objects *objects, size_t handle, const char *name)
{
	const char *library = call_op(&objects->scenario->calls[handle])->family->library;

	return objects->at[handle].life == LIFE_HELD && library && streq(library, name);
}

bool library_is_in_use(const struct objects *objects, const char *name)
{
	for (size_t i = 0; i < objects->scenario->count; i++)
		if (is_from(objects, i, name) && (!objects->at[i].borrowed || objects->at[i].users))
			return true;
	return false;
}

bool op_may_unload(const struct op *op)
{
	return op->args[0].released && streq(op->args[0].kind->name, "library");
}

void library_note_unloads(struct objects *objects)
{
	for (struct library *library = libraries; library < libraries + ARRAY_SIZE(libraries);
	     library++) {
		void *loaded = dlopen(library->name, RTLD_NOW | RTLD_NOLOAD);

		if (loaded)
			dlclose(loaded);
		if (loaded || !library->bound)
			continue;
		library->bound = false;
		unloads++;
		for (size_t i = 0; i < objects->scenario->count; i++)
			if (is_from(objects, i, library->name))
				object_end(objects, i);
	}
}

unsigned int library_unload_count(void)
{
	return unloads;
}
