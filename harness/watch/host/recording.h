/*
 * Turns the calls of a job's processes into one scenario. A call is told as words NAME=VALUE,
 * where NAME is an argument of the op of the same name; others are passed over.
 *
 *   cqe=16       a number, a choice or flags       dst='192.0.2.1  a choice, by its string
 *   pd=0x55e0    an object of the process          made=0x55f0     the object that it made
 *   #key7=4096   another name for what it made, in all processes, and the address it starts at
 *   mr=#key7     an object by such a name          offset=+4100    an address within that one
 */
#pragma once

#include "base/file.h"
#include "scenario/scenario.h"
#include "watch/host/ledger.h"

struct recorded_call {
	const struct process *process;
	uint64_t turn;
	char op[32];
	char *words;
};

/* Starts as { 0 }. */
struct recording {
	struct recorded_call *calls;
	size_t count;
	/* Calls that came after it was full. */
	size_t dropped;
};

void recording_add(struct recording *recording, const struct process *process,
		   const struct event *event);
/* Adds to @left_out each function of which a call could not be said in a scenario. */
struct scenario recording_scenario(struct recording *recording, struct names *left_out);
void recording_free(struct recording *recording);
