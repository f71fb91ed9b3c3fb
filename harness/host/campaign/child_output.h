/*
 * The output of a campaign's child processes. rxefuzz's own notices are passed on at once; the rest
 * is shown only if a child dies.
 */
#pragma once

#include "host/campaign/status.h"

struct child_output {
	/* All children write to this one pipe. */
	int pipe[2];
	/* The most recent lines, and the line that is still incomplete. */
	struct text tail, line;
};

/* Returns -1 with errno set, or 0. */
int child_output_open(struct child_output *output);
/* Reads the pending output without blocking, and prints the notices in it. */
void child_output_relay(struct child_output *output, struct status *status);
void child_output_close(struct child_output *output);
