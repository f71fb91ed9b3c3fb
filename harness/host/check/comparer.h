/* Takes the triager's place in a check: replays each finding on the other side of the change. */
#pragma once

#include "host/state/campaign.h"

/* As triager_run(). */
int comparer_run(struct campaign *campaign, int workers, struct error *error);
