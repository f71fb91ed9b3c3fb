/* How 'rxefuzz check' ends: the marked diff, the findings, and the verdict. */
#pragma once

#include "host/check/change.h"
#include "host/options/options.h"

/* Starts as { 0 }, with an empty list of fixes. */
struct check_outcome {
	struct change change;
	/* The check's folder, and its last campaign. Either is NULL if it came to none. */
	const char *dir;
	const struct campaign *campaign;
	json_t *fixes;
	/* Why the campaigns have not done their job, and whether one ended before its time. */
	struct text untested;
	bool was_cut_short;
};

/* Returns the exit code. @failure says why the check could not go on, or is empty. */
int check_conclude(const struct options *options, struct check_outcome *outcome,
		   const char *failure);
void check_outcome_free(struct check_outcome *outcome);
