/* What is left of a verdict if the guest's clock jumped during the run. */
#pragma once

#include "triage/judge/runner.h"

/*
 * Drops the findings that a pause can cause: lock-ups, hangs, time-outs, and leaks that had no time
 * to settle. If that leaves none, the run is untested. Returns whether it needs repeating.
 */
bool judge_paused_run(struct verdict *verdict);
