/* Renames a scenario's numbered faults by their sites, so that it means the same on other builds.
 */
#pragma once

#include "triage/judge/runner.h"

/*
 * @report is of a run of @scenario that gave the finding @id. A fault keeps its number if that run
 * did not tell its site. Each run with a fault at its right point is added to @tally, which may be
 * NULL. Fails only if nothing could be run.
 */
int scenario_name_sites(struct runner *runner, struct scenario *scenario,
			const struct report *report, const char *id, struct verdict *tally,
			struct error *error);

/* The first variant of a scenario that gave another finding than the one looked for. */
struct other_symptom {
	struct scenario scenario;
	struct findings findings;
};

/*
 * For a @finding that @scenario once gave, but whose fault now lands elsewhere. Tries each fault
 * at the points of the site where it had fired, or at those next to the one that it names. Returns
 * 1, with the fault moved there, if that gives the finding. @other starts as { 0 }.
 */
int scenario_search_sites(struct runner *runner, struct scenario *scenario,
			  const struct finding *finding, struct other_symptom *other,
			  struct error *error);
/*
 * Names the workers' stops that fired by their sites, which needs no run. Workers take turns
 * in no fixed order, so a plain number would seldom come to the same point again.
 */
void scenario_name_stops(struct scenario *scenario, const struct report *report);
