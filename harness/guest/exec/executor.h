/* The two sorts of process that run scenarios. Each is a child of the agent, and never returns. */
#pragma once

#include "wire/wire.h"

/*
 * Starts to run requests when a byte comes on @channel, and sends a byte back when it needs the
 * agent. It only compares digests, and exits as soon as one differs from its baseline.
 */
_Noreturn void executor_run_warm(struct wire *wire, int channel);
/* Runs one scenario, watching each call, and names what is left. */
_Noreturn void executor_run_fresh(struct wire *wire);
/* Reports what the libraries keep by design, as leaks. */
_Noreturn void executor_measure_footprint(struct wire *wire);
/* In the agent: stores that report, so that fresh executors can subtract it from their leaks. */
void executor_learn_footprint(const struct report *report);
