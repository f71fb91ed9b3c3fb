/* The search state and the passes, shared by the minimizer's files. */
#pragma once

#include "triage/minimize/minimize.h"

/* How a candidate is run, and when it is accepted. */
struct criteria {
	unsigned int run_flags;
	/* A candidate is kept after this many hits, and dropped after this many misses in a row. */
	unsigned int hits, misses;
};

struct search {
	struct minimizer *minimizer;
	struct criteria criteria;
	/* Flags that all runs get. */
	unsigned int every_run;
	/* The verdict of the latest run. */
	struct verdict latest;
	/* Hashes of the candidates that were dropped. */
	uint64_t *dropped;
	size_t dropped_count;
	/* 0 while the search runs; otherwise the negative errno that stopped it. */
	int stopped;
	struct error *error;
};

/* Runs @scenario once, into search->latest. True if it gave the finding. */
bool search_run(struct search *search, const struct scenario *scenario, unsigned int flags);
/* Makes @scenario the best one. It must have just been run, with its lines numbered as printed. */
void search_keep(struct search *search, const struct scenario *scenario);
/* Calls carry_on(), and stops the search if that returns false. */
void search_report_progress(struct search *search);
/* @candidate is an edited copy of the best scenario. True if it has become the best. */
bool search_try(struct search *search, const struct scenario *candidate);

/* Removes the calls and faults that the finding and the guest's report show to be unrelated. */
void shrink_by_evidence(struct search *search);
void shrink_by_chunks(struct search *search);
void shrink_by_single_calls(struct search *search);
/* Replaces an object with an earlier one that the same op made. */
void shrink_by_merging(struct search *search);
void shrink_faults(struct search *search);
void shrink_arguments(struct search *search);
/* The fuzzer writes timeout=0, but a reader expects the default. */
void restore_waits(struct search *search);
