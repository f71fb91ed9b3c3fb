/* The processes of one job and the objects that each has made, from the journal and the kernel. */
#pragma once

#include "base/deadline.h"
#include "wire/job.h"

enum fate {
	/* No end was reported. A process that a signal killed unseen stays in this state. */
	FATE_RUNNING,
	FATE_EXITED,
	/* The process called exec(). */
	FATE_REPLACED,
	FATE_CRASHED,
	/* The process was still alive when the job was stopped. */
	FATE_STOPPED,
};

/* One program image in one process. exec() starts a new struct process with the same pid. */
struct process {
	int32_t pid;
	char *program;
	/* A hash of the program's path and arguments. */
	uint64_t command;
	/* False if the preloaded library is not in this process. */
	bool is_watched;
	bool uses_rdma;
	enum fate fate;
	micros ended;
	/*
	 * For a process that crashed or was stopped: the signal, its stack, and the call in
	 * progress.
	 */
	int signal;
	uint64_t last_site, last_call;
	char last_op[32];

	/* The process that forked this one, or NULL, and the clock at the fork. */
	struct process *parent;
	uint64_t forked_at;
	/* Forks share objects, so the oldest ancestor holds the list for all of them. */
	struct process *family_root;
	struct object **objects;
	size_t object_count;
};

struct object {
	enum thing thing;
	struct process *maker;
	/* The program's call that made the object; empty and 0 if only the kernel reported it. */
	char op[32];
	uint64_t site, call;
	uint64_t handle, clock;
	const struct object *context;
	uint32_t kernel_handle;
	int32_t fd;
	/* The target of the descriptor's link in /proc. */
	char what[72];
	/* @died is 0 while the object is alive. */
	micros born, died;
	/* The library made the object for its own use. */
	bool nested;
	/* The creating call failed; a release was tried and failed; librdmacm was unloaded. */
	bool call_failed, refused, abandoned;
	/* librdmacm released the object, and so should also release those that it made for it. */
	bool released_by_library;
};

/* Starts as { 0 }. */
struct inventory {
	struct process **processes;
	size_t process_count;
	/* A tsearch() tree of the latest object for each maker, thing and handle. */
	void *index;
};

/* Applies one event. Returns the process that sent it, or NULL if the event is to be ignored. */
struct process *inventory_enter(struct inventory *inventory, const struct event *event, micros now);
/* Corrects the objects from the kernel's own list, @holdings, which has @count entries. */
struct process *inventory_reconcile(struct inventory *inventory, const struct holdings *holdings,
				    size_t count, micros now);
void inventory_free(struct inventory *inventory);

/* The latest process with this pid, or NULL. */
struct process *inventory_process(const struct inventory *inventory, int32_t pid);
/* Adds a process that runs @program without the preloaded library. */
struct process *inventory_add_unwatched(struct inventory *inventory, int32_t pid,
					const char *program, micros now);
struct object *inventory_add_object(struct process *maker, enum thing thing, micros now);
/* Whether @process made @object, or inherited it through fork(). */
bool process_sees(const struct process *process, const struct object *object);

static inline bool process_has_ended(const struct process *process)
{
	return process->fate == FATE_EXITED || process->fate == FATE_REPLACED;
}
