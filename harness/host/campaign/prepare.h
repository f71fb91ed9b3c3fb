/* All that must hold before a campaign's first iteration. */
#pragma once

#include "host/state/campaign.h"

/*
 * Makes the work folder, settles the number of guests, and shows that a guest can be had and
 * that its oracles work. -EINVAL if an option is at fault.
 */
int campaign_prepare(struct campaign *campaign, struct error *error);
