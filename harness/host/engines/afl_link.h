/*
 * Between AFL++'s mutator library, inside afl-fuzz, and its target. The target does the
 * mutating, because it knows what the guest has seen.
 */
#pragma once

#include "host/campaign/worker.h"

/* "SOCKET ERRORS": the target's end of the link, and afl-fuzz's own standard error. */
#define AFL_LINK_VARIABLE "RXEFUZZ_AFL_LINK"

/* The answer is the new input's bytes. */
struct mutation_request {
	uint32_t length, other_length;
	uint8_t input[LARGEST_INPUT], other[LARGEST_INPUT];
};
