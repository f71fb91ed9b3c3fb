/* The probe in a kernel from `kernel build`: coverage and allocation faults. */
#pragma once

#include "wire/probe_abi.h"
#include "wire/wire.h"

/* NULL if this kernel has no probe. */
struct probe_area *probe_area(void);
/* Before a scenario: forgets the edges, and any fault that a dead executor left armed. */
void probe_reset(void);
/* After a scenario: reports the edges, and the blocks that are new. */
void probe_report_coverage(struct wire *wire);
