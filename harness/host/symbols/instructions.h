/* What a disassembler can tell of x86-64 code. */
#pragma once

#include "host/symbols/map.h"

/*
 * For each byte of @region, whether a basic block starts there. NULL unless all of it is
 * instructions: a breakpoint in data would change what the code does.
 */
bool *instructions_find_blocks(const struct code_region *region);
/* Whether the code from @start, up to @end or its first jump, makes an error code. */
bool instructions_make_error(const struct code_region *region, uint32_t start, uint32_t end);
