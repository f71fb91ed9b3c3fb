/* Saves the code that a work folder's campaigns have reached, in WORK/coverage/UNIT.json. */
#pragma once

#include "host/runner/machine.h"
#include "host/state/campaign.h"

/*
 * Saves the coverage periodically, and a last time once the pipe @lifeline is closed. It is added
 * to a stored file for the same build of a unit, and replaces one for any other build.
 */
int coverage_recorder_run(struct campaign *campaign, int lifeline, struct error *error);
/* Runs each input, and adds what they reach to the coverage in @work. */
int coverage_add_inputs(const char *work, struct machine *machine, const struct scenario *inputs,
			size_t count, struct error *error);
