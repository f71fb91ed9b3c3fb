/* What the heap oracle needs to be told by the executor. */
#pragma once

#include "guest/runtime/objects.h"

/* Its report will pass over what excused objects keep. Their keepers must be assigned by then. */
void heap_consult(const struct objects *objects);
/* Call before a library may be unloaded. Notes the blocks that libraries' variables reach. */
void heap_before_unload(void);
/* Call if it was unloaded. Those blocks are part of the unload's leak, and no leaks of their own.
 */
void heap_after_unload(void);
