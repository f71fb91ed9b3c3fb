/* Telling a leak from a working set, in a process that has not ended. */
#pragma once

#include "watch/host/ledger.h"

/* Whether the number of these objects, all of one site, rose up to @end. */
bool growth_is_steady(struct object *const *objects, size_t count, micros end);
