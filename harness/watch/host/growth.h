/* Tells a leak from a working set, in a process that has not exited. */
#pragma once

#include "watch/host/inventory.h"

/* Whether the number of live @objects, which all come from one site, kept rising until @end. */
bool growth_is_steady(struct object *const *objects, size_t count, micros end);
