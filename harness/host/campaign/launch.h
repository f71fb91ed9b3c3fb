/* Starts a worker under the campaign's engine. */
#pragma once

#include <sys/types.h>

#include "host/state/campaign.h"

#define AFL_PROGRAM "afl-fuzz"
/* In a worker's environment: a log that the engine would let grow for ever. */
#define ENGINE_LOG_VARIABLE "RXEFUZZ_ENGINE_LOG"

struct launch {
	const struct campaign *campaign;
	int campaign_fd;
	/* A worker takes the slot of the one that it replaces, but has a number of its own. */
	size_t slot;
	unsigned int number;
	int output;
};

pid_t launch_worker(const struct launch *launch, struct error *error);
/* Removes the engines' own files, once they have all ended. */
void launch_clean_up(const struct campaign_settings *settings);
