/* Copies into one work folder the inputs and findings of another that it lacks. */
#pragma once

#include "base/file.h"

struct merged {
	size_t inputs, findings;
	/* Findings that were removed from a mirror, as their files did not belong together. */
	size_t unsealed;
};

struct merge {
	const char *from, *to;
	/*
	 * Set for a copy of a remote, to which files come one by one, and perhaps cut short. An
	 * input there counts only if its name is its hash, and a finding only if it has its seal.
	 */
	bool from_mirror, to_mirror;
	struct merged *count;
	/* Gets the path of each file that was written, from @to on. May be NULL. */
	struct names *written;
};

/* A finding that is there already is replaced if the other's triage has got further. */
int merge_folders(const struct merge *merge, struct error *error);
