/* --native: the agent as a child on this machine, behind the channels that a guest would have. */
#pragma once

#include "host/vm/image.h"
#include "host/vm/qemu.h"

/* Fails unless this machine has a device of @driver, no other RDMA user, and a kernel to read. */
int native_check(const char *driver, struct error *error);
/* Starts the agent. qemu_stop() ends it. */
int native_start(struct qemu *qemu, const struct qemu_plan *plan, const struct image *image,
		 struct error *error);
/*
 * The oracles count all that the kernel holds, so two agents must not work at once.
 * Returns a descriptor whose closing lets the next one in. Ends the program if none comes.
 */
int native_take_turn(void);
