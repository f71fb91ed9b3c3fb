/* Works off a campaign's triage in a process and a guest of its own, beside the fuzzing. */
#pragma once

#include "host/state/campaign.h"

#define NO_WORKERS (-1)
#define USUAL_GRACE SECONDS(120)

/* How long triage may go on once the fuzzing has stopped. */
micros triager_grace(const struct campaign_settings *settings);
/*
 * Returns once nothing is left to do, and @workers, a pipe, has been closed at its other end.
 * It may be NO_WORKERS.
 */
int triager_run(struct campaign *campaign, int workers, struct error *error);
