/* The runner of compiled reproducers that gives each a new guest of a machine. */
#pragma once

#include "host/runner/machine.h"
#include "triage/export/build.h"

struct machine_programs {
	/* First, so that a pointer to it is one to the whole. */
	struct program_runner runner;
	struct machine *machine;
};

/* After a run the machine has no guest. */
struct machine_programs machine_programs(struct machine *machine);
