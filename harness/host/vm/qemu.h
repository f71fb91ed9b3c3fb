/* One QEMU process: its command line, its sockets and its end. */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/process.h"
#include "host/vm/accel.h"
#include "host/vm/pause.h"
#include "wire/wire.h"

#define QEMU_PROGRAM "qemu-system-x86_64"

struct qemu_plan {
	const char *kernel;
	enum accel accel;
	/* A hash of the version of QEMU, and of the CPU that KVM would pass on. */
	uint64_t version, host_cpu;
	unsigned int memory_mib;
	/* NAME=VALUE words for the agent. */
	char environment[128];
	/* Further arguments for QEMU. */
	struct names extra;
	/* For running the host's programs: its files over 9p, and a stream to the guest. */
	bool for_jobs;
	/* The host's libraries need more of a CPU than the first x86-64 had. */
	bool needs_new_cpu;
	/* The folders of the host that such a guest may write to. */
	struct names writable;
	/* The path of a socket to make for gdb, or NULL. */
	const char *gdb_socket;
};

struct qemu {
	/* 0 if there is none. */
	pid_t pid;
	struct wire *wire;
	int bell, console, monitor, stream;
	/* A file with what QEMU itself printed. */
	int output;
	/* Whether the monitor is past its handshake. */
	bool negotiated;
	struct pause_watch pause;
};

/* QEMU's ends of the channels, which its process inherits. */
struct far_ends {
	int bell, console, monitor, stream, memory;
};

/* Checks that QEMU is installed, and fills in the plan's version. */
int qemu_identify(struct qemu_plan *plan, struct error *error);
/* Differs between plans whose snapshots would not fit each other. */
uint64_t qemu_plan_key(const struct qemu_plan *plan);
/* Boots with the initramfs in @fd, or resumes from the snapshot that comes through it. */
int qemu_start(struct qemu *qemu, const struct qemu_plan *plan, int fd, bool is_snapshot,
	       struct error *error);
/* The two halves of qemu_start(), which --native uses too. The second closes @far. */
int qemu_open_channels(struct qemu *qemu, struct far_ends *far, struct error *error);
int qemu_spawn(struct qemu *qemu, const struct spawn *spawn, struct far_ends *far,
	       struct error *error);
/* The end of what QEMU has printed, without the last newline. */
char *qemu_output(const struct qemu *qemu);
/* Whether QEMU has ended by SIGKILL, as when the host is short of memory. Waits for its end. */
bool qemu_was_killed(const struct qemu *qemu);
/* For each turn of a wait: how long the guest has been able to run since the last turn. */
micros qemu_tick(struct qemu *qemu);
void qemu_stop(struct qemu *qemu);
