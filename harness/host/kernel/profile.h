/* The kinds of kernel that can be built. */
#pragma once

#include "base/util.h"

struct kernel_profile {
	const char *name;
	/* Lines of a .config, on top of the common ones. */
	const char *options;
	/* If given, KASAN checks only RDMA code and these objects. Ends in NULL. */
	const char *const *also_checked;
};

/* NULL if there is none of that name. */
const struct kernel_profile *kernel_profile_find(const char *name);
