/* What a work folder's campaigns have reached: WORK/coverage/UNIT.json. */
#pragma once

#include "host/state/campaign.h"

/*
 * Saves it now and then, and a last time once the pipe @lifeline is closed. That adds to what
 * is there for the same build of a unit, and replaces what is there for any other.
 */
int coverage_record(struct campaign *campaign, int lifeline, struct error *error);
