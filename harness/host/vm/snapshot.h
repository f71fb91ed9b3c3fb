/* Saved states of a booted guest, kept in the cache. A guest resumes from one in a moment. */
#pragma once

#include "host/vm/qemu.h"

/* Returns a descriptor of the snapshot, or a negative errno. */
int snapshot_open(uint64_t key);
/* Saves the guest, which is of no more use after that, and drops the least used snapshot. */
int snapshot_save(const struct qemu *qemu, uint64_t key, struct error *error);
void snapshot_remove(uint64_t key);
