/* How 'fuzz' and 'triage' end: with the work folder's findings, and whether it is clean. */
#pragma once

#include "host/options/options.h"
#include "host/state/campaign.h"

/* Returns the exit code. @failure says why the work was cut short, or is empty. */
int summarise_campaign(struct options *options, const struct campaign *campaign,
		       const char *failure);
