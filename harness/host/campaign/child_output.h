/* What a campaign's processes print. Our own notices are passed on; the rest matters if one dies.
 */
#pragma once

#include "host/campaign/status.h"

struct chatter {
	/* They all write to the one end. */
	int pipe[2];
	/* The last lines, and the one that is not yet whole. */
	struct text heard, line;
};

/* Returns -1 with errno set, or 0. */
int chatter_open(struct chatter *chatter);
/* Reads what is there, without waiting. */
void chatter_relay(struct chatter *chatter, struct status *status);
void chatter_close(struct chatter *chatter);
