/* Runs a campaign's processes, replaces those that die, and ends them when it is over. */
#pragma once

#include "host/state/campaign.h"

/* What becomes of the workers' candidates: triager_run(), or its like. */
typedef int campaign_triage(struct campaign *campaign, int workers, struct error *error);

/* Returns when the time is up or a signal asks it to. @fd is the campaign's file. */
int supervisor_run(struct campaign *campaign, int fd, campaign_triage *triage, struct error *error);
