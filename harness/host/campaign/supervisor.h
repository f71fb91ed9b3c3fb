/* Runs a campaign's processes, replaces those that die, and ends them when it is over. */
#pragma once

#include "host/state/campaign.h"

/* Returns when the time is up or a signal asks it to. @fd is the campaign's file. */
int supervisor_run(struct campaign *campaign, int fd, struct error *error);
