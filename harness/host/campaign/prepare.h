/* All that must hold before a campaign's first iteration. */
#pragma once

#include "host/state/campaign.h"

/*
 * Makes the work folder, settles the number of guests, shows that a guest can be had and that
 * its oracles and the seeds work, and sets damaged findings aside.
 * -EINVAL if an option is at fault.
 */
int campaign_prepare(struct campaign *campaign, struct error *error);
