/* How fast this CPU is. Times in scenarios are written for an emulated guest, and scaled by it. */
#pragma once

#include "base/util.h"

/* What speed_measure() gives under QEMU's emulation on a current server. */
#define SPEED_REFERENCE_NS 275000

/* The nanoseconds that a fixed piece of work takes, at the best of several tries. */
int64_t speed_measure(void);
/*
 * Scales @span from the reference to a CPU that has measured @measured_ns. The factor is a power of
 * two, and is 1 near the reference, so that noise does not change a run.
 */
int64_t speed_scale(int64_t span, int64_t measured_ns);
