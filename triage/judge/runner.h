/* run(scenario) gives a verdict. Triage and the engines know nothing else of guests. */
#pragma once

#include "triage/judge/finding.h"
#include "wire/report.h"

enum guest_fate {
	GUEST_ALIVE,
	GUEST_DIED,
	GUEST_SILENT,
};

/* Starts as { 0 }, and can be used for one run after another. */
struct verdict {
	struct report *report;
	struct findings findings;
	/* What the kernel logged; the console's text if the guest was lost. */
	struct text log;
	enum guest_fate guest_fate;
	/* A warm process saw a difference, so a fresh one ran the scenario again. */
	bool was_suspect;
	/* Why the run proves nothing, if it has no findings; else empty. */
	char untested[256];
	/* Counted by verdict_add_run(): the runs that were made, and those that proved nothing. */
	unsigned int runs, untested_runs;
};

#define auto_verdict AUTO(verdict_free) struct verdict

enum run_flag {
	/* A process that has run other scenarios will do, where the scenario allows it. */
	RUN_WARM = BIT(0),
	/* Do not wait long for the kernel to settle: a leak is only a candidate. */
	RUN_QUICK = BIT(1),
	/* In a guest that has run nothing else. */
	RUN_NEW_GUEST = BIT(2),
	/* Report every call's scheduling points. The kernel's work then ends before the next call.
	 */
	RUN_COUNT_STOPS = BIT(3),
};

struct runner {
	/* Fails only if nothing could be run. */
	int (*run)(struct runner *runner, const struct scenario *scenario, unsigned int flags,
		   struct verdict *verdict, struct error *error);
};

void verdict_reset(struct verdict *verdict, const struct scenario *scenario);
void verdict_free(struct verdict *verdict);
bool verdict_blames_kernel(const struct verdict *verdict);
/* Each call's line, op and result. */
json_t *result_calls_json(const struct scenario *scenario, const struct report *report);
/*
 * Adds one run to @all, which starts as { 0 }. It keeps the report of the first run with a
 * finding, and gets the findings of all runs, each with its hits. Without any, it is untested
 * unless most runs proved something. A scenario that the guest cannot run adds no run.
 * Afterwards @latest is only good for being freed.
 */
void verdict_add_run(struct verdict *all, struct verdict *latest);
/* Makes one run, and adds it in that way. */
int runner_add_run(struct runner *runner, const struct scenario *scenario, unsigned int flags,
		   struct verdict *all, struct error *error);
/* Adds up @runs runs in that way, from nothing. RUN_NEW_GUEST holds for the first. */
int runner_repeat(struct runner *runner, const struct scenario *scenario, unsigned int flags,
		  unsigned int runs, struct verdict *verdict, struct error *error);
