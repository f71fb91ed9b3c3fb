/* The two sorts of process that run scenarios. Each is a child of the agent, and never returns. */
#pragma once

#include "wire/wire.h"

/*
 * Runs scenarios from each byte that comes on @channel, and sends the byte back when it needs
 * the agent. It only notices differences, and exits when it is no longer as it began.
 */
_Noreturn void executor_run_warm(struct wire *wire, int channel);
/* Runs one scenario, watching each call, and names what is left. */
_Noreturn void executor_run_fresh(struct wire *wire);
/* Reports what the libraries keep by design, as leaks. */
_Noreturn void executor_measure_footprint(struct wire *wire);
/* In the agent, after that: fresh executors will not count as much of each sort. */
void executor_learn_footprint(const struct report *report);
