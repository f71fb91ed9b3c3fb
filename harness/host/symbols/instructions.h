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
/* Whether no jump or return lies between the two offsets. */
bool instructions_run_straight(const struct code_region *region, uint32_t start, uint32_t end);
/*
 * A hash of the function's instructions that does not depend on where it or anything else lies.
 * Adds the name of each function that it calls or refers to to @callees.
 */
uint64_t instructions_digest(const struct code_map *map, const struct code_function *function,
			     struct names *callees);
