/* Saved states of a booted guest, kept in the cache. A guest resumes from one in a moment. */
#pragma once

#include "host/vm/qemu.h"

/* Starts QEMU from the snapshot; -ENOENT if there is none. A damaged one makes QEMU end. */
int snapshot_resume(struct qemu *qemu, const struct qemu_plan *plan, uint64_t key,
		    struct error *error);
/* Saves the guest, which is of no more use after that, and drops the least used snapshot. */
int snapshot_save(struct qemu *qemu, uint64_t key, struct error *error);
void snapshot_remove(uint64_t key);
