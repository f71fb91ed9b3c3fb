/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the parts of the probe know of each other. */
#ifndef RXEFUZZ_PROBE_INTERNAL_H
#define RXEFUZZ_PROBE_INTERNAL_H

#include <linux/proc_fs.h>

#include "probe_abi.h"

/* NULL early in boot; set before any module can load. */
extern struct probe_area *rxefuzz_area;

bool rxefuzz_is_rdma_text(unsigned long pc);

int rxefuzz_coverage_init(void);
int rxefuzz_fault_init(struct proc_dir_entry *dir);
int rxefuzz_provoke_init(struct proc_dir_entry *dir);

#endif
