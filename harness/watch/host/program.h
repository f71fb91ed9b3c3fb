/* What the host can tell of a program from its file. */
#pragma once

#include "base/error.h"

/* Looks @name up as a shell would. -EINVAL if it cannot be run. */
int program_check(const char *name, struct error *error);
/* Whether it is an executable that no dynamic loader starts. */
bool program_is_static(const char *path);
/* Whether librdmacm is linked into the file itself. */
bool program_has_cm_built_in(const char *path);
