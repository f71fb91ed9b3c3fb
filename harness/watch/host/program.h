/* Inspects a watched program's file on the host. */
#pragma once

#include "base/error.h"

/* Looks @name up as a shell would. -EINVAL if it cannot be run. */
int program_check(const char *name, struct error *error);
/* Whether the file is a statically linked executable. */
bool program_is_static(const char *path);
/* Whether librdmacm is statically linked into the file. True if the file cannot be read. */
bool program_has_cm_built_in(const char *path);
