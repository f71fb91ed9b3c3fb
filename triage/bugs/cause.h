/* The key of a bug that no scenario lists: its evidence, and the call without which it goes away.
 */
#pragma once

#include "triage/judge/runner.h"

/*
 * Runs variants of @scenario to find that call, and sets the finding's `bug` and "trigger".
 * Fails only if nothing could be run.
 */
int cause_trace(struct runner *runner, const struct scenario *scenario, struct finding *finding,
		struct error *error);
/* Whether a new sighting, recognised but not traced, may be the bug that @earlier is. */
bool cause_explains(const struct finding *earlier, const struct scenario *scenario,
		    const struct finding *sighting);
/* The same for two findings that have both been traced. */
bool cause_is_same(const struct finding *earlier, const struct finding *finding);
