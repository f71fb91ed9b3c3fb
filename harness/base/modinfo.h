/* Kernel modules as files, through libkmod. */
#pragma once

#include "base/names.h"

/* Adds the names of the modules that the one at @path depends on; none if it is no module. */
void modinfo_add_needs(const char *path, struct names *needs);
/* Loads the module at @path, without those that it needs. Returns a negative errno. */
int modinfo_insert(const char *path, const char *parameters);
