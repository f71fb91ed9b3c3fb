/* Copies the inputs and findings of one work folder into another that lacks them. */
#pragma once

#include "host/campaign/folder.h"

struct merged {
	size_t inputs, findings;
	/* Findings that were removed from a mirror because their files matched no seal. */
	size_t unsealed;
};

struct merge {
	const struct folder *from, *to;
	/*
	 * A mirror is the local copy of an rclone remote. Its files arrive one by one and may be
	 * truncated, so an input counts only if its name is its hash, and a finding only if a seal
	 * file names the hash of its files.
	 */
	bool from_mirror, to_mirror;
	struct merged *count;
	/* Collects the files that were written, as paths relative to @to. May be NULL. */
	struct names *written;
	/* Relative paths that must not be written, because the remote has links there. May be NULL.
	 */
	const struct names *blocked;
};

/*
 * An existing finding is replaced only by a copy whose triage has got further. Links and special
 * files on either side are passed over, and so is a finding that has one in place of its files.
 */
int merge_folders(const struct merge *merge, struct error *error);
