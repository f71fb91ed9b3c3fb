/* Finds a change's code in the built stack. */
#pragma once

#include "host/check/change.h"
#include "host/vm/image.h"

/* Gives the changed lines their places, or marks them as not built, and adds the functions. */
void change_locate(struct change *change, const struct image *base, const struct image *patched);
