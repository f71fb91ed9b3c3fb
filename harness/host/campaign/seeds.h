/* Checks that the seeds still give the results which their first comments promise. */
#pragma once

#include "host/runner/machine.h"
#include "host/state/campaign.h"

/* Notes the first seed that does not in the campaign. Fails only if nothing could be run. */
int seeds_check(struct campaign *campaign, struct machine *machine, struct error *error);
