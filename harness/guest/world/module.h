/* The kernel modules of the guest's image. */
#pragma once

#include "base/error.h"

/* Holds NAME.ko, and NAME.needs with the modules that it depends on, separated by commas. */
#define MODULE_DIR "/modules"

/* Loads it after what it needs. One that the image lacks is taken to be built in. */
int module_load(const char *name, struct error *error);
int module_load_with(const char *name, const char *parameters, struct error *error);
