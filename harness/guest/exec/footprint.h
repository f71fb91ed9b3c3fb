/* What librdmacm keeps by design while it is loaded, as measured when the guest boots. */
#pragma once

#include "guest/exec/execution.h"

/*
 * Sets @marks[i] for each ledger entry that is, or was until an unload, the library's own.
 * @warmed_up says that the library now holds all of its footprint.
 */
void footprint_mark(const struct execution *execution, bool warmed_up, bool *marks);
