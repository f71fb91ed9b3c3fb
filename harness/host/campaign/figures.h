/* A campaign's figures, in each form that they are shown in. */
#pragma once

#include <jansson.h>

#include "host/state/campaign.h"

/* One line, without its newline. */
void figures_line(const struct campaign *campaign, struct text *out);
/* A few lines. @speed is that of late, and @new_findings leaves out the known ones. */
void figures_screen(const struct campaign *campaign, double speed, size_t new_findings,
		    struct text *out);
json_t *figures_json(const struct campaign *campaign);
/* Prometheus's text format. */
void figures_metrics(const struct campaign *campaign, double speed, size_t new_findings,
		     struct text *out);
