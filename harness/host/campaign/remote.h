/* Merges a work folder, in both directions, with a shared folder or an rclone remote. */
#pragma once

#include "host/campaign/merge.h"

struct exchange {
	struct merged received, sent;
};

/* Fails if the remote needs rclone and rclone is not installed. */
int remote_check(const char *remote, struct error *error);
/* Returns true only if the remote is known not to exist; one that is down gives false. */
bool remote_is_missing(const char *remote);
/*
 * Makes either side if it is missing. After a failure, the next call catches up. @noted holds the
 * links that the user has been told of; pass the same list to every call.
 */
int remote_merge(const char *work, const char *remote, struct names *noted,
		 struct exchange *exchange, struct error *error);
