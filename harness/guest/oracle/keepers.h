/*
 * Why something is still there when a scenario ends. Its keeper is a forgotten object, which makes
 * it the caller's leak, or an excused one, which makes it nobody's. With no keeper it is a bug of
 * the library or the kernel.
 */
#pragma once

#include "guest/runtime/objects.h"
#include "guest/oracle/ledger.h"

/* Sets the keeper of every object. Returns how many objects are excused, or kept by such. */
uint32_t keepers_assign(struct objects *objects);
/* After that: the keeper of what call @index allocated, or NO_HANDLE. @index may be NO_CALL. */
int64_t keeper_of_call(const struct objects *objects, int32_t index);
int64_t keeper_of_entry(const struct objects *objects, const struct ledger_entry *entry);
