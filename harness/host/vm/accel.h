/* Whether QEMU uses KVM or emulates. */
#pragma once

#include "base/error.h"

enum accel {
	ACCEL_AUTO,
	ACCEL_TCG,
	ACCEL_KVM,
};

int accel_parse(const char *name, enum accel *accel);
/*
 * Turns ACCEL_AUTO into a choice, and checks ACCEL_KVM, on a host whose /proc/cpuinfo and /dev/kvm
 * are at these paths. The device is never opened: where the CPU cannot virtualise, it may open and
 * then hang the machine.
 */
int accel_choose(enum accel *accel, const char *cpuinfo, const char *device, struct error *error);
/* A hash of the CPU's model and flags. A snapshot under KVM fits only the same CPU. */
uint64_t accel_cpu_key(const char *cpuinfo);
