/*
 * Notices when QEMU or the whole host has stood still. The guest's clock runs on meanwhile, so
 * its kernel then sees lock-ups and time-outs that are no fault of its own.
 */
#pragma once

#include <sys/types.h>

#include "base/deadline.h"

/* A wait must call pause_tick() at least this often. */
#define PAUSE_TICK_MS 500

struct pause_watch {
	/* When QEMU was last seen running, on the clock that counts a suspension too. */
	micros last_seen;
	/* How long the host had been suspended by then. */
	micros suspended;
	bool is_stopped;
	/* Stays set until its reader clears it. */
	bool noticed;
};

/* The readings that the watch goes by. */
struct pause_sample {
	micros now, suspended;
	/* What happened to QEMU since the last sample: CLD_STOPPED, CLD_CONTINUED or 0. */
	int event;
};

struct pause_sample pause_sample(pid_t qemu);
/* Begins a wait. Notices a stop or a suspension since the last wait. */
void pause_begin(struct pause_watch *watch, struct pause_sample sample);
/* Returns how long the guest has been able to run since the last call. A pause counts as 0. */
micros pause_tick(struct pause_watch *watch, struct pause_sample sample);
