/* Merges a campaign's work folder with its remote, in the background. */
#pragma once

#include "host/state/campaign.h"

/* Merges at every --sync-every interval, and a last time once the pipe @lifeline is closed. */
int syncer_run(struct campaign *campaign, int lifeline, struct error *error);
