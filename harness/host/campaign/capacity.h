/* How many guests this machine can run at once. */
#pragma once

#include "base/util.h"

struct capacity {
	unsigned int cores;
	uint64_t memory_mib;
};

/* Within the limits of this process's control groups. @root goes before /proc and /sys. */
struct capacity capacity_read(const char *root);
/* The guests to fuzz in, with memory left for the one that triage takes. At least 1. */
unsigned int capacity_guests(struct capacity capacity, unsigned int guest_mib);
