/* Turns patches, a mailbox or a git range into the two sides of a change, without building. */
#pragma once

#include "host/check/change.h"
#include "host/kernel/kbuild.h"

/* Each side is the source with some patches. Starts as { 0 }. */
struct sides {
	struct names base, patched;
	/* The commit that each side is, or empty if it stands on the source as it is. */
	char base_commit[72], patched_commit[72];
	/* The source as a folder. */
	char *tree;
	/* A temporary folder, which holds the patches that were cut from a mailbox or made by git.
	 */
	char *scratch;
};

#define auto_sides AUTO(sides_free) struct sides

/*
 * @request has the user's source and patches. @range is REV, REV..REV or NULL.
 * -EINVAL if one of those is at fault.
 */
int sides_read(const struct kbuild_request *request, const char *range, struct sides *sides,
	       struct change *change, struct error *error);
void sides_free(struct sides *sides);
