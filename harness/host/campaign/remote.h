/* Merging a work folder, both ways, with a shared folder or an rclone remote. */
#pragma once

#include "host/campaign/merge.h"

struct exchange {
	struct merged received, sent;
};

/* Fails if the remote needs rclone, and that is missing. */
int remote_check(const char *remote, struct error *error);
/* Whatever fails is made up for by the next call. */
int remote_merge(const char *work, const char *remote, struct exchange *exchange,
		 struct error *error);
