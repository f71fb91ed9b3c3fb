/* Merges a campaign's work folder with its remote, beside the fuzzing. */
#pragma once

#include "host/state/campaign.h"

/* Merges now and then, and a last time once the pipe @lifeline is closed. */
int syncer_run(struct campaign *campaign, int lifeline, struct error *error);
