/* The mutation that aims: of all small changes to an input, it makes a few that have run least. */
#pragma once

#include "host/generate/generate.h"
#include "host/generate/novelty.h"

void scenario_add_untried(struct generator *generator, const struct novelty *novelty,
			  struct scenario *scenario);
/* A recipe with one or two such changes. All else in it works, so they do take effect. */
struct scenario scenario_from_untried(struct generator *generator, const struct novelty *novelty);
