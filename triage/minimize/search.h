/* What the parts of the minimizer share. */
#pragma once

#include "triage/minimize/minimize.h"

/* How a candidate is tried. */
struct standard {
	unsigned int run_flags;
	/* It is kept after this many hits, and dropped after this many misses in a row. */
	unsigned int hits, misses;
};

struct search {
	struct minimizer *minimizer;
	struct standard standard;
	/* Flags that all runs get. */
	unsigned int every_run;
	/* Of the latest run. */
	struct verdict latest;
	/* Hashes of the candidates that were dropped. */
	uint64_t *dropped;
	size_t dropped_count;
	/* A negative errno once no more may be run. */
	int stopped;
	struct error *error;
};

/* Runs @scenario once, into search->latest. True if it gave the finding. */
bool search_run(struct search *search, const struct scenario *scenario, unsigned int flags);
/* Makes @scenario, whose lines are as printed and which has just been run, the best. */
void search_keep(struct search *search, const struct scenario *scenario);
/* Tells the caller how far it is. */
void search_report(struct search *search);
/* @candidate is an edited copy of the best scenario. True if it has become the best. */
bool search_try(struct search *search, const struct scenario *candidate);

/* Cuts what the finding and the guest's report give no reason to keep. */
void shrink_by_evidence(struct search *search);
void shrink_by_chunks(struct search *search);
void shrink_by_single_calls(struct search *search);
/* Makes one object do the work of two. */
void shrink_by_merging(struct search *search);
void shrink_faults(struct search *search);
void shrink_arguments(struct search *search);
