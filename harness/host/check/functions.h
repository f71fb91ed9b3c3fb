/* A change as the machine code shows it: the functions that differ, and their callers. */
#pragma once

#include "host/check/change.h"
#include "host/vm/image.h"

/* Adds each function that has no twin in @base, or else notes whether anything else differs. */
void change_add_differing_functions(struct change *change, const struct image *base,
				    const struct image *patched);
/* Sets the campaign's targets: the changed lines, their functions, and the callers of those. */
void change_set_targets(const struct change *change, const struct image *patched,
			struct campaign *campaign);
