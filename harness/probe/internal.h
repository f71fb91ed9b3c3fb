/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the parts of the probe know of each other. */
#ifndef RXEFUZZ_PROBE_INTERNAL_H
#define RXEFUZZ_PROBE_INTERNAL_H

#include <linux/proc_fs.h>

#include "probe_abi.h"

/* NULL early in boot; set before any module can load. */
extern struct probe_area *rxefuzz_area;

/* 0 outside the RDMA modules. */
u32 rxefuzz_place(unsigned long pc);
/*
 * While @site names a function, counts the fault's `nth` down through that function's points.
 * @caller is in the function that has reached point number @seen. True until the fault has arrived.
 */
bool rxefuzz_awaits_site(struct probe_fault *fault, char *site, unsigned long caller, u32 seen);
/* Adds a file that shows the stack at which @fault fired. */
int rxefuzz_show_stack(struct proc_dir_entry *dir, const char *name, struct probe_fault *fault);

int rxefuzz_coverage_init(void);
int rxefuzz_fault_init(struct proc_dir_entry *dir);
int rxefuzz_preempt_init(struct proc_dir_entry *dir);
int rxefuzz_provoke_init(struct proc_dir_entry *dir);

#endif
