/* Kernels that come as packages: one, or several that belong together. */
#pragma once

#include "base/file.h"

/*
 * Adds a value of --kernel to @kernels. A package that is another part of an earlier kernel
 * is joined to that entry, after a colon. Returns the entry.
 */
const char *package_join(struct names *kernels, const char *path);
/* The files that an entry of package_join() names. */
struct names package_split(const char *entry);
/* Adds the kernel packages in @dir, if any. -EINVAL if they are of more than one kernel. */
int package_list(const char *dir, struct names *files, struct error *error);
/* Sets @dir to a folder in the cache that has the files of all the packages. */
int package_unpack(const struct names *files, char **dir, struct error *error);
