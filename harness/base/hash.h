/* Hashes that are the same on every machine and in every release. */
#pragma once

/* Inline the hash: under emulation, a function return costs as much as a short hash. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#include "base/util.h"

static inline uint64_t hash_string(uint64_t seed, const char *string)
{
	return XXH64(string, strlen(string), seed);
}

static inline uint64_t hash_number(uint64_t seed, uint64_t number)
{
	return XXH64(&number, sizeof(number), seed);
}
