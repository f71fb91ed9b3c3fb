/* Decides whether a candidate is a finding: whether it comes back in a clean guest. */
#pragma once

#include "triage/judge/runner.h"

/* Whether its hits and runs are enough. */
bool finding_is_confirmed(const struct finding *finding);
/* Runs @scenario in new guests until @sighting is confirmed or unlikely to be. */
int confirm(struct runner *runner, const struct scenario *scenario, const struct finding *sighting,
	    struct verdict *all, struct error *error);
