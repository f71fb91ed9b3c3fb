/* The line of shell that shows a watched program's finding again. */
#pragma once

#include "watch/host/trial.h"

struct replay {
	const struct watch *watch;
	const struct guest_options *guest;
	const struct session_options *session;
	/* The fault point, or NULL; and the timeout, or 0. */
	const char *point;
	micros timeout;
};

/* One line of printable ASCII, whatever the arguments hold. */
char *replay_command(const struct replay *replay);
