/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the parts of the probe know of each other. */
#ifndef RXEFUZZ_PROBE_INTERNAL_H
#define RXEFUZZ_PROBE_INTERNAL_H

#include <linux/proc_fs.h>

#include "probe_abi.h"

/* Defines a function that hooks.h puts in the place of one of the kernel's. */
#define HOOK(type, name, parameters, ...)  \
	type rxefuzz_##name parameters;    \
	EXPORT_SYMBOL_GPL(rxefuzz_##name); \
	type rxefuzz_##name parameters     \
	{                                  \
		__VA_ARGS__;               \
	}

/* NULL early in boot; set before any module can load. */
extern struct probe_area *rxefuzz_area;

/* The pile counts this task's objects though it runs no RDMA code, to prove the oracle. */
extern struct task_struct *rxefuzz_leaking_task;

/* 0 outside the RDMA modules. */
u32 rxefuzz_place(unsigned long pc);
/*
 * While @site names a function, counts the fault's `nth` down through that function's points.
 * @caller is in the function that has reached point number @seen. True until the fault has arrived.
 */
bool rxefuzz_awaits_site(struct probe_fault *fault, char *site, unsigned long caller, u32 seen);
/*
 * Counts a point with this stack, which has a frame of RDMA code, and notes it in @origins.
 * True if @fault fires there.
 */
bool rxefuzz_fires(struct probe_fault *fault, char *site, struct probe_origin *origins,
		   const unsigned long *stack, unsigned int depth);
/* Whether the innermost of these frames ran for RDMA code. If so, returns that code's frame. */
unsigned long rxefuzz_rdma_caller(const unsigned long *stack, unsigned int depth);
/* Counts a call that RDMA code makes. True if it is to fail. */
bool rxefuzz_call_fails(enum probe_call call);
/* Adds a file that shows the stack at which @fault fired. */
int rxefuzz_show_stack(struct proc_dir_entry *dir, const char *name, struct probe_fault *fault);

int rxefuzz_calls_init(struct proc_dir_entry *dir);
int rxefuzz_coverage_init(void);
int rxefuzz_fault_init(struct proc_dir_entry *dir);
int rxefuzz_pile_init(struct proc_dir_entry *dir);
int rxefuzz_preempt_init(struct proc_dir_entry *dir);
int rxefuzz_provoke_init(struct proc_dir_entry *dir);

#endif
