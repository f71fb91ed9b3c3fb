/* What user space shares with the probe in a kernel from `rxefuzz kernel build`. */
#ifndef RXEFUZZ_PROBE_ABI_H
#define RXEFUZZ_PROBE_ABI_H

#include <linux/types.h>

/* Map sizeof(struct probe_area) bytes of it, shared and writable. */
#define PROBE_DEVICE "/dev/rxefuzz"

/* Each of these reads as one "function+0xoffset/0xsize [module]" a line. */
#define PROBE_TASK_STACK "/proc/rxefuzz/task_fault"
#define PROBE_BACKGROUND_STACK "/proc/rxefuzz/background_fault"

#define PROBE_VERSION 2
#define PROBE_EDGE_BITS 16
#define PROBE_EDGES (1 << PROBE_EDGE_BITS)
#define PROBE_TASK_SLOTS 256
#define PROBE_CPU_SLOTS 64
#define PROBE_STACK_DEPTH 32

#define PROBE_MOST_MODULES 32
#define PROBE_NAME_SIZE 64
#define PROBE_MODULE_SPAN (4U << 20)
#define PROBE_MOST_BLOCKS (1U << 17)

/*
 * Each basic block, when it is first reached. A place is the module's number, from 1, times
 * PROBE_MODULE_SPAN, plus the offset in its text of the last byte of the call to the probe.
 */
struct probe_blocks {
	__u32 count;
	__u32 places[PROBE_MOST_BLOCKS];
};

/* Zero all of it to start an iteration. */
struct probe_coverage {
	__u8 edges[PROBE_EDGES]; /* hit counts, which stop at 255 */
	__u16 previous[PROBE_TASK_SLOTS + PROBE_CPU_SLOTS]; /* each context's last block */
};

/*
 * Counts and fails the slab allocations made on behalf of RDMA code.
 * Zero it, fill in the request, and set `armed` last.
 */
struct probe_fault {
	__u32 armed;
	__u32 nth; /* the allocation to fail, from 1; 0 only counts */
	__u32 sticky; /* fail all later ones too */
	__u32 tid; /* task faults only: the thread to watch, or 0 for any */

	__u32 seen; /* allocations so far, failed or not */
	__u32 fired; /* how many of them failed */
	__u32 size; /* of the nth allocation, as its slab cache has it */
	__u32 depth; /* of its stack */
	__u64 stack[PROBE_STACK_DEPTH];
};

struct probe_area {
	struct probe_coverage coverage;
	struct probe_fault task; /* in system calls */
	struct probe_fault background; /* in work queues, kernel threads and softirqs */
	__u32 version;
	struct probe_blocks blocks;
	/* Since version 2: the instrumented modules, numbered in the order they were first loaded.
	 */
	char modules[PROBE_MOST_MODULES][PROBE_NAME_SIZE];
};

#endif
