/* A guest that is ready for requests, and the watchdog that notices when it no longer is. */
#pragma once

#include "base/deadline.h"
#include "host/vm/image.h"
#include "host/vm/qemu.h"

#define GUEST_TICK_MS PAUSE_TICK_MS
/* Long enough for the kernel to notice a lock-up of its own, and say where. */
#define GUEST_MOST_SILENT_TICKS 60

struct guest_options {
	/* As the options of the same names; NULL for the defaults. */
	const char *kernel, *rdma_core;
	enum accel accel;
	bool siw, guard_heap, native, allow_link_changes;
	/* A bit for each enum oracle_id that --without-oracle names. */
	uint32_t without_oracles;
	/* Further modules for the image, ending in NULL; may be NULL. */
	const char *const *modules;
};

struct guest {
	/* The caller owns the strings. */
	struct guest_options options;
	/* Under --native it has no kernel, and "QEMU" is the agent itself. */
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
 * died, and -ETIMEDOUT if it stopped answering; guest->console then ends with its stack. Either
 * way the wire can still be read. A pause of QEMU or of the host puts the deadline off.
 */
int guest_request(struct guest *guest, const char *service, micros deadline);
/* Adds what the console has shown to guest->console. False once the guest has died. */
bool guest_read_console(struct guest *guest);
/* Adds the stack of a guest that has stopped answering to guest->console. That ends the guest. */
void guest_take_stack(struct guest *guest);
/* Whether QEMU or the host was paused since the last call, which makes timing meaningless. */
bool guest_was_paused(struct guest *guest);
void guest_stop(struct guest *guest);
void guest_free(struct guest *guest);

static inline bool guest_is_running(const struct guest *guest)
{
	return guest->qemu.pid;
}
