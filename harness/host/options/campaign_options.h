/* The options of a campaign, whether 'rxefuzz fuzz' starts it or an engine that is run by hand. */
#pragma once

#include "host/options/options.h"
#include "host/state/campaign.h"

/* Those that steer the generator. Its input is a struct campaign_settings. */
extern const struct argp choice_options;
/* Those that bound a supervised campaign, with the same input. */
extern const struct argp limit_options;

/* Takes over the shared options. */
void settings_adopt(struct campaign_settings *settings, const struct options *options);
