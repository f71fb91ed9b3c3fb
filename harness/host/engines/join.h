/* How an engine's program gets its worker: from the supervisor, or in a campaign of its own. */
#pragma once

#include "base/file.h"
#include "host/campaign/worker.h"

bool engine_is_supervised(void);
/*
 * Without a supervisor, the words that start with "--" are options as for 'rxefuzz fuzz'.
 * A wrong one ends the program. Adds the other words to @rest, the program's name first.
 */
struct campaign *engine_campaign(int argc, char **argv, struct names *rest);
/* Any failure ends the program. */
struct worker *engine_worker(struct campaign *campaign);
