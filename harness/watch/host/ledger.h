/* The processes of one job and what each has made, as the journal and the kernel tell it. */
#pragma once

#include "base/deadline.h"
#include "wire/job.h"

enum fate {
	/* As far as we know. One that a signal has killed stays so. */
	FATE_RUNNING,
	FATE_EXITED,
	/* By exec(). */
	FATE_REPLACED,
	FATE_CRASHED,
	/* It was still there when the job was stopped. */
	FATE_STOPPED,
};

/* One program in one process: exec() starts another. */
struct process {
	int32_t pid;
	char *program;
	/* Stands for its arguments. */
	uint64_t command;
	/* False if the library was not loaded into it. */
	bool is_watched;
	bool uses_rdma;
	enum fate fate;
	micros ended;
	/* Of its crash, or of where it was stopped: the stack, and the call under way. */
	int signal;
	uint64_t last_site, last_call;
	char last_op[32];

	/* Whom it was forked from and when, or NULL. */
	struct process *parent;
	uint64_t forked_at;
	/* The first of a family keeps the objects of all, because forks share them. */
	struct process *eldest;
	struct object **objects;
	size_t object_count;
};

struct object {
	enum thing thing;
	struct process *maker;
	/* The program's call that made it; empty and 0 if only the kernel has told of it. */
	char op[32];
	uint64_t site, call;
	uint64_t handle, clock;
	const struct object *context;
	uint32_t kernel_handle;
	int32_t fd;
	/* Where its descriptor leads. */
	char what[72];
	/* The second is 0 while it lives. */
	micros born, died;
	/* The library made it for its own use. */
	bool nested;
	/* Its call failed; its release was tried and failed; its library was unloaded. */
	bool call_failed, refused, abandoned;
	/* It was released from within librdmacm, which should then release what goes with it. */
	bool released_by_library;
};

/* Starts as { 0 }. */
struct ledger {
	struct process **processes;
	size_t process_count;
	/* A tree of tsearch(), with the latest object for each maker, thing and handle. */
	void *index;
};

/* Returns the process that told it, or NULL if it is to be ignored. */
struct process *ledger_enter(struct ledger *ledger, const struct event *event, micros now);
/* Checks the ledger against the kernel: @holdings has @count entries. */
struct process *ledger_reconcile(struct ledger *ledger, const struct holdings *holdings,
				 size_t count, micros now);
void ledger_free(struct ledger *ledger);

/* The latest process with this pid, or NULL. */
struct process *ledger_process(const struct ledger *ledger, int32_t pid);
/* A process that has run @program without the library. */
struct process *ledger_add_unwatched(struct ledger *ledger, int32_t pid, const char *program,
				     micros now);
struct object *ledger_add_object(struct process *maker, enum thing thing, micros now);
/* Whether @process made it, or inherited it through fork(). */
bool process_sees(const struct process *process, const struct object *object);

static inline bool process_has_ended(const struct process *process)
{
	return process->fate == FATE_EXITED || process->fate == FATE_REPLACED;
}
