/* The heap blocks that libraries have allocated in this process. Nothing here allocates. */
#pragma once

#include "inject/stack.h"

struct block {
	uintptr_t address;
	size_t size;
	/* The scenario's call that allocated it, or NO_CALL for all other times and threads. */
	int32_t born;
	/* It was allocated by the executor's release of what that call made. */
	bool in_release;
	/* The C library asked for it, as in strdup(). */
	bool by_libc;
	struct frames frames;
};

/* The call that this thread is making, or NO_CALL. */
void blocks_set_call(int32_t call);
/* This thread is releasing what call @maker made, which the scenario left over. */
void blocks_set_release(int32_t maker);
/* From now on each block of a call gets its stack, which is slow. */
void blocks_keep_stacks(void);
/* @caller is the code that asked for the block. */
void blocks_add(void *address, size_t size, uintptr_t caller);
/* Returns the block's size, or 0 if it is none of these. */
size_t blocks_remove(void *address);
size_t blocks_size(void *address);
/* From now on the block, if it is still there, belongs to no call. */
void blocks_disown(uintptr_t address);
/* Equal only while the same blocks of calls are live. */
uint64_t blocks_fingerprint(void);
/* The live blocks, sorted by address. The caller frees the array. */
size_t blocks_copy(struct block **copy);
