/* Kernel memory that nothing points at, as kmemleak finds it. A scan takes many seconds. */
#pragma once

#include "wire/wire.h"

bool kmem_works(void);
/* The kernel's clock, as it stamps each allocation. */
uint64_t kmem_clock(void);
/* Adds each leak that is new since the last scan to the wire's report; its key is its stamp. */
void kmem_scan(struct wire *wire);
