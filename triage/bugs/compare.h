/* Whether a finding that came on one side of a change also comes on the other. */
#pragma once

#include "triage/bugs/known.h"
#include "triage/judge/runner.h"

enum comparison_result {
	ON_BOTH_SIDES,
	ON_OWN_SIDE_ONLY,
	/* It comes too seldom on its own side for a miss on the other to mean anything. */
	TOO_SELDOM,
	OTHER_SIDE_UNTESTED,
	/* It does not come on the other side, but there a different bug ends the input early. */
	HIDDEN_ON_OTHER_SIDE,
};

struct comparison {
	struct runner *own, *other;
	const struct known *known;
	/* Its hits, runs and evidence are brought up to date. */
	struct finding *finding;
	/* Its faults may be renamed by their sites. */
	struct scenario *scenario;

	/* The rest starts as zero. */
	enum comparison_result result;
	/* All the runs on each side. */
	struct verdict own_runs, other_runs;
};

#define auto_comparison AUTO(comparison_free) struct comparison

/* Fails only if nothing could be run. */
int compare_sides(struct comparison *comparison, struct error *error);
/* How many misses on the other side rule out chance, after @hits in @runs on the own side. */
unsigned int compare_runs_needed(unsigned int hits, unsigned int runs);
void comparison_free(struct comparison *comparison);
