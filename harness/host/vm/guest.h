/* A guest that is ready for requests, and the watchdog that notices when it no longer is. */
#pragma once

#include "base/deadline.h"
#include "host/vm/image.h"
#include "host/vm/qemu.h"

#define GUEST_TICK_MS 500
/* Long enough for the kernel to notice a lock-up of its own, and say where. */
#define GUEST_MOST_SILENT_TICKS 60

struct guest_options {
	/* As the options of the same names; NULL for the defaults. */
	const char *kernel, *rdma_core;
	enum accel accel;
	bool siw, guard_heap, native, allow_link_changes;
	/* Further modules for the image, ending in NULL; may be NULL. */
	const char *const *modules;
};

struct guest {
	/* Its strings are the caller's. Under --native there is no QEMU, and the image has no
	 * kernel. */
	struct guest_options options;
	struct image image;
	struct qemu_plan plan;
	struct qemu qemu;
	struct hello hello;
	/* What the console has shown since the last request began. */
	struct text console;
	/* Set once saving has failed, so that it is not tried at each start. */
	bool cannot_snapshot;
};

/* Finds all that a guest needs, and starts none. -EINVAL if an option is at fault. */
int guest_prepare(struct guest *guest, const struct guest_options *options, struct error *error);
/* Replaces the running guest, if there is one, with one that has only just booted. */
int guest_start(struct guest *guest, struct error *error);
/*
 * Has the agent serve the request that is in guest->qemu.wire. Returns -EPIPE if the guest
 * died, and -ETIMEDOUT if it stopped answering. Either way the wire can still be read.
 */
int guest_request(struct guest *guest, const char *service, micros deadline);
/* Adds what the console has shown to guest->console. False once the guest has died. */
bool guest_read_console(struct guest *guest);
void guest_stop(struct guest *guest);
void guest_free(struct guest *guest);

static inline bool guest_is_running(const struct guest *guest)
{
	return guest->qemu.pid;
}
