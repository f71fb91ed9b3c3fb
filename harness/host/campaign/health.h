/* Whether a campaign has done its job. One that has not is never clean. */
#pragma once

#include "host/state/campaign.h"
#include "triage/bugs/known.h"

/* The candidates that this campaign could have tried, and has not. */
size_t health_count_untried(const struct campaign *campaign, const struct known *known);
/* Adds each reason why it has not to @out. */
void health_describe(const struct campaign *campaign, const struct known *known, struct text *out);
