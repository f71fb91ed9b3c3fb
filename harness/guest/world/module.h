/* The kernel modules of the guest's image. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Holds NAME.ko for each module. */
#define MODULE_DIR "/modules"
/* The names of the modules that are covered, one a line, in the order of their units. */
#define MODULE_UNIT_LIST MODULE_DIR "/covered"

/* Loads a module after those that it needs. One that the image lacks is taken to be built in. */
int module_load(const char *name, struct error *error);
int module_load_with(const char *name, const char *parameters, struct error *error);
/* The unit of the module whose name is the @length bytes at @name, or -1 if it is not covered. */
ssize_t module_unit(const char *name, size_t length);
