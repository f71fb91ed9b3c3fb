/* A machine's kernel and rdma-core, as the code that identifies bugs sees them. */
#pragma once

#include "host/runner/machine.h"
#include "triage/bugs/presence.h"

struct machine_stack {
	/* This member must be first: the callback casts it to the whole struct. */
	struct rdma_stack stack;
	struct machine *machine;
};

/* The machine must have been prepared. */
struct machine_stack machine_stack(struct machine *machine);
