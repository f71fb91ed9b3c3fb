#include "ops/shared/newer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* Takes no reference to a library that is loaded already, so that it can still be unloaded. */
static void *newer_function(const char *library, const char *name)
{
	void *loaded = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
	void *function = dlsym(loaded ? loaded : dlopen(library, RTLD_NOW), name);

	if (loaded)
		dlclose(loaded);
	if (function)
		return function;
	printf("cannot test: this rdma-core has no %s\n", name);
	exit(125);
}

void *newer_cm_function(const char *name)
{
	return newer_function("librdmacm.so.1", name);
}

void *newer_verb(const char *name)
{
	return newer_function("libibverbs.so.1", name);
}
