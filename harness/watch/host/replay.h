/* Builds the shell command that reproduces a watched program's finding. */
#pragma once

#include "watch/host/watched_run.h"

struct replay {
	const struct watch *watch;
	const struct guest_options *guest;
	const struct session_options *session;
	/* The fault point, or NULL; and the timeout, or 0. */
	const char *point;
	micros timeout;
};

/* Returns one line of printable ASCII, whatever bytes the arguments contain. */
char *replay_command(const struct replay *replay);
