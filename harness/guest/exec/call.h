/* One call: whether it is legal, making it, and what it changes among the objects. */
#pragma once

#include "guest/exec/step.h"
#include "guest/exec/threads.h"
#include "inject/command.h"
#include "inject/layer.h"

struct attempt {
	/* With its objects, call and index. */
	struct step step;
	struct injection injection;
	/* Faults are armed, and points noted, only for a line of the scenario. */
	bool injects;
	/* It releases what the scenario left over, and what it allocates is tracked. */
	bool cleans_up;
	/* A device may have been removed. */
	bool after_removal;
	struct call_result *result;

	/* The rest is call.c's. */
	int64_t released;
	bool blocks, invoked, made;
	struct waiter waiter;
	struct refusals refusals_before;
};

/* The milliseconds that the call's arguments allow it to wait. */
uint32_t call_patience(const struct call *call);
/* False if the call has to be skipped. */
bool call_prepare(struct attempt *attempt);
void call_make(struct attempt *attempt);
/* Instead of call_make(), in a second thread. The objects are not touched until it ends. */
void call_start(struct attempt *attempt, int head_start_us);
void call_join(struct attempt *attempt);
/*
 * Enters the call's outcome among the objects.
 * Returns true if the call took a container from under live objects.
 */
bool call_record(struct attempt *attempt);
