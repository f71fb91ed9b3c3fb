/* Finding the guest's kernel and its modules, in whatever form the user has them. */
#pragma once

#include "base/file.h"

struct kernel {
	/* The folder that holds everything. The host's own image may lie outside it. */
	char *dir;
	char *image;
	/* The path of every module, compressed or not. */
	struct names modules;
	/* The names of the modules whose coverage is measured, in the order of their units. */
	struct names covered;
	/* The texts of modules.builtin and of the configuration; empty if there is none. */
	struct text built_in, config;
	/* It is a developer's own build folder. */
	bool is_tree;
};

/* The folders of the source whose modules are covered. Each ends in a slash. */
struct names kernel_covered_folders(void);

/* @path is as for --kernel; NULL takes the default. -EINVAL if @path is no kernel. */
int kernel_find(const char *path, struct kernel *kernel, struct error *error);
/* The installed kernel of that release, on a machine whose root folder is @root. */
int kernel_find_installed(const char *root, const char *release, struct kernel *kernel,
			  struct error *error);
void kernel_free(struct kernel *kernel);
/* The module's path, or NULL. Dashes and underscores in a name are the same. */
const char *kernel_module(const struct kernel *kernel, const char *name);
/* Appends the module at @path, unpacked, to @content, and adds the modules that it needs. */
int kernel_read_module(const char *path, struct text *content, struct names *needs,
		       struct error *error);
/* What the kernel calls the module at @path: "rtrs/rtrs-core.ko.xz" is rtrs_core. */
char *kernel_module_name(const char *path);
/* Adds the path of each module in a build folder, within that folder and without ".ko". */
int kernel_read_order(const char *dir, struct names *stems, struct error *error);
/* The unstripped file of a module of the kernel in @dir, or NULL. */
char *kernel_debug_module(const char *dir, const char *name);
/* Whether its configuration has @option, such as "CONFIG_KASAN", set to y. */
bool kernel_has_option(const struct kernel *kernel, const char *option);
/* How much memory a guest with this kernel needs. */
unsigned int kernel_memory_mib(const struct kernel *kernel);
