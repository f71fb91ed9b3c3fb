/*
 * Turns the calls of a job's processes into one scenario. A call arrives as words NAME=VALUE,
 * where NAME is an argument of the op of the same name. Other names are ignored.
 *
 *   cqe=16       a number, a choice or flags       dst='192.0.2.1  a choice, by its string
 *   pd=0x55e0    an object of the process          made=0x55f0     the object that it made
 *   #key7=4096   a global name for the object that it made, and that object's base address
 *   mr=#key7     an object by such a name          offset=+4100    an address in that object
 */
#pragma once

#include "base/file.h"
#include "scenario/scenario.h"
#include "watch/host/inventory.h"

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
	/* The number of calls that came after the recording was full. */
	size_t dropped;
};

void recording_add(struct recording *recording, const struct process *process,
		   const struct event *event);
/* Builds the scenario, and adds to @left_out each function whose calls it could not express. */
struct scenario recording_scenario(struct recording *recording, struct names *left_out);
void recording_free(struct recording *recording);
