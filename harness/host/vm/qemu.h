/* One QEMU process: its command line, its sockets and its end. */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/process.h"
#include "host/vm/accel.h"
#include "wire/wire.h"

#define QEMU_PROGRAM "qemu-system-x86_64"

struct qemu_plan {
	const char *kernel;
	enum accel accel;
	unsigned int memory_mib;
	/* NAME=VALUE words for the agent. */
	char environment[128];
	/* Further arguments for QEMU. */
	struct names extra;
	/* For running the host's programs: its files over 9p, and a stream to the guest. */
	bool for_jobs;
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
	int complaints;
};

/* The other ends of its channels, for its process to inherit. */
struct far_ends {
	int bell, console, monitor, stream, memory;
};

/* Differs between plans whose snapshots would not fit each other. */
uint64_t qemu_plan_key(const struct qemu_plan *plan);
/* Boots with the initramfs in @fd, or resumes from the snapshot in it. */
int qemu_start(struct qemu *qemu, const struct qemu_plan *plan, int fd, bool is_snapshot,
	       struct error *error);
/* The two halves of that. The second closes @far. */
int qemu_open_channels(struct qemu *qemu, struct far_ends *far, struct error *error);
int qemu_spawn(struct qemu *qemu, const struct spawn *spawn, struct far_ends *far,
	       struct error *error);
/* For one whose channels have closed: whether it got SIGKILL, and so may be without fault. */
bool qemu_was_killed(const struct qemu *qemu);
void qemu_stop(struct qemu *qemu);
