/* Finding the guest's kernel and its modules, in whatever form the user has them. */
#pragma once

#include "base/file.h"

struct kernel {
	/* The folder that holds everything. */
	char *dir;
	char *image;
	/* The path of every module, compressed or not. */
	struct names modules;
	/* The text of modules.builtin; empty if there is none. */
	struct text built_in;
};

/* @path is as for --kernel; NULL takes the distribution's. -EINVAL if @path is no kernel. */
int kernel_find(const char *path, struct kernel *kernel, struct error *error);
void kernel_free(struct kernel *kernel);
/* The module's path, or NULL. Dashes and underscores in a name are the same. */
const char *kernel_module(const struct kernel *kernel, const char *name);
