#include "triage/bugs/by_site.h"

#include "wire/stack_text.h"

/* A function that allocates more often than this in one call keeps its faults' numbers. */
#define MOST_TRIES 24U

/* 0 if the fault did not fire. */
static uint32_t point_hit(const struct report *report, const struct fired_fault *like)
{
	for (size_t i = 0; i < report->head.fired_count; i++)
		if (report->fired[i].point.call == like->point.call &&
		    report->fired[i].fault == like->fault)
			return report->fired[i].point.nth;
	return 0;
}

/* Only a run tells which of its site's points the fault had hit. */
static int name_site(struct runner *runner, struct scenario *scenario,
		     const struct fired_fault *fired, const char *id, struct error *error)
{
	struct fault *fault = &scenario->calls[fired->point.call].faults[fired->fault];
	const struct fault numbered = *fault;
	auto_verdict verdict = { 0 };
	int err = 0;

	if (*fault->site || fault_types[fault->kind].targets ||
	    !fault_set_site(fault, site_innermost(fired->stack).text))
		return 0;
	for (fault->target = 1; fault->target <= MIN(numbered.target, MOST_TRIES);
	     fault->target++) {
		err = runner->run(runner, scenario, RUN_QUICK, &verdict, error);

		uint32_t hit = point_hit(verdict.report, fired);

		if (err || !hit)
			break;
		if (hit == numbered.target || findings_find(&verdict.findings, id))
			return 0;
	}
	*fault = numbered;
	return err;
}

int scenario_name_sites(struct runner *runner, struct scenario *scenario,
			const struct report *report, const char *id, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < report->head.fired_count; i++)
		err = name_site(runner, scenario, &report->fired[i], id, error);
	return err;
}

void scenario_name_stops(struct scenario *scenario, const struct report *report)
{
	for (const struct fired_fault *fired = report->fired;
	     fired < report->fired + report->head.fired_count; fired++) {
		struct fault *fault = &scenario->calls[fired->point.call].faults[fired->fault];

		if (fired->nth_in_site && fired->nth_in_site <= MAX_FAULT_POINT &&
		    fault->kind == FAULT_PREEMPT_WORK && !*fault->site &&
		    fault_set_site(fault, site_innermost(fired->stack).text))
			fault->target = fired->nth_in_site;
	}
}
