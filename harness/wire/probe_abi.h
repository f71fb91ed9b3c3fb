/* What user space shares with the probe in a kernel from `rxefuzz kernel build`. */
#ifndef RXEFUZZ_PROBE_ABI_H
#define RXEFUZZ_PROBE_ABI_H

#include <linux/types.h>

/* Map sizeof(struct probe_area) bytes of it, shared and writable. */
#define PROBE_DEVICE "/dev/rxefuzz"

/* Each of these reads as one "function+0xoffset/0xsize [module]" a line. */
#define PROBE_TASK_STACK "/proc/rxefuzz/task_fault"
#define PROBE_BACKGROUND_STACK "/proc/rxefuzz/background_fault"
#define PROBE_STOP_STACK "/proc/rxefuzz/stop%d"
#define PROBE_CALL_FAULT_STACK "/proc/rxefuzz/call_fault" /* and an enum probe_call */
/* This reads as one such line, for the pile's `caller_to_name`. */
#define PROBE_CALLER_NAME "/proc/rxefuzz/caller"

#define PROBE_VERSION 8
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

#define PROBE_NEARNESS_SHIFT 28
#define PROBE_TARGET_SLOT(place) ((__u32)((place)*0x9e3779b1U) >> (32 - PROBE_EDGE_BITS))

/* Tells how near the kernel came to some code of interest. */
struct probe_targets {
	__u32 are_set;
	__u32 nearest; /* the greatest nearness of the targets that were reached; zero it */
	__u32 slots[PROBE_EDGES]; /* a place, with its nearness above PROBE_NEARNESS_SHIFT */
};

#define PROBE_PARTIES 3
#define PROBE_MOST_POINTS 1024U
#define PROBE_LONGEST_STOP_MS 2000
/* A stopped task goes on when it has found the guest idle this often. */
#define PROBE_IDLE_LOOKS 4
/* Tasks that looked in step would each take the other for running. */
#define PROBE_LOOK_AGAIN_US(is_next) ((is_next) ? 1000U : 2700U)

struct probe_point {
	__u32 site; /* a place, or an offset in a library */
	__u8 in_kernel;
	char name[27];
};

/* Counts the scheduling points of a thread, or of all kernel threads, and stops it at the nth. */
struct probe_party {
	struct probe_fault stop;
	char site[PROBE_NAME_SIZE]; /* as task_site */
	__u32 nth_in_function; /* of the point at which it stopped */
	__u32 call, op, fault, reported; /* only user space uses these */
	struct probe_point points[PROBE_MOST_POINTS];
};

struct probe_schedule {
	__u32 is_on;
	/* Each stop takes the next number. Stopped tasks go on in that order. */
	__u32 stops, resumed;
	struct probe_party parties[PROBE_PARTIES]; /* the first is that of the kernel threads */
};

/* The kernel functions that can be made to fail when RDMA code calls them for a task. */
enum probe_call {
	PROBE_COPYOUT,
	PROBE_PAGES,
	/* The task is sent PROBE_SIGNAL as it begins an interruptible wait. */
	PROBE_WAIT,
	PROBE_CALLS,
};

#define PROBE_SIGNAL SIGURG

struct probe_call_fault {
	struct probe_fault fault;
	char site[PROBE_NAME_SIZE]; /* as task_site */
};

#define PROBE_PILE_BITS 12
#define PROBE_PILE_WAYS 8

/* The slab objects that were allocated for RDMA code, and have not been freed. */
struct probe_pile {
	__u32 epoch; /* user space sets it, and each new object keeps it */
	__u32 caller_to_name;
	__u32 untracked; /* objects for which there was no room */
	/* A hash table. An entry is free while its key is 0. */
	struct probe_object {
		__u64 key;
		__u32 caller; /* the low half of a return address in an RDMA module */
		__u32 epoch;
	} objects[PROBE_PILE_WAYS << PROBE_PILE_BITS];
};

#define PROBE_MOST_ORIGINS 16384U

struct probe_origin {
	/* Hashes of the stack's RDMA frames: the innermost in the high half, and all in the low. */
	__u32 frames;
	/* The place in the function that a site would name; 0 outside the RDMA modules. */
	__u32 place;
};

/* Of each fault's first points. */
struct probe_origins {
	struct probe_origin task[PROBE_MOST_ORIGINS], background[PROBE_MOST_ORIGINS];
	struct probe_origin calls[PROBE_CALLS][PROBE_MOST_ORIGINS];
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
	/*
	 * Since version 3. While a site names a function, its fault's `nth` counts only that
	 * function's allocations. The probe then turns `nth` into a plain count, and clears the
	 * site.
	 */
	char task_site[PROBE_NAME_SIZE], background_site[PROBE_NAME_SIZE];
	struct probe_targets targets;
	/* Since version 4. */
	struct probe_schedule schedule;
	/* Since version 5. */
	struct probe_call_fault calls[PROBE_CALLS];
	struct probe_pile pile;
	/* Since version 8. Versions 6 and 7 have shorter tables here, which are not read. */
	struct probe_origins origins;
};

#endif
