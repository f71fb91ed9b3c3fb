/* The C library's own function, for a wrapper of the same name. */
#pragma once

#include <dlfcn.h>

#define REAL(name)                                                        \
	({                                                                \
		static typeof(name) *real;                                \
		real ?: (real = (typeof(name) *)dlsym(RTLD_NEXT, #name)); \
	})
