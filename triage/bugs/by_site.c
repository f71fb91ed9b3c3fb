#include "triage/bugs/by_site.h"

#include "scenario/print.h"
#include "wire/stack_text.h"

/* A function that allocates more often than this in one call keeps its faults' numbers. */
#define MOST_TRIES 24U
/* Within one function the count moves only a little, as when a cache has to be refilled. */
#define MOST_DRIFT 3U

/* 0 if the fault did not fire. */
static uint32_t point_hit(const struct report *report, size_t call, size_t fault)
{
	for (size_t i = 0; i < report->head.fired_count; i++)
		if ((size_t)report->fired[i].point.call == call && report->fired[i].fault == fault)
			return report->fired[i].point.nth;
	return 0;
}

/* Only a run tells which of its site's points the fault had hit. */
static int name_site(struct runner *runner, struct scenario *scenario,
		     const struct fired_fault *fired, const char *id, struct verdict *tally,
		     struct error *error)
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

		uint32_t hit = point_hit(verdict.report, (size_t)fired->point.call, fired->fault);

		if (err || !hit)
			break;
		if (hit != numbered.target && !findings_find(&verdict.findings, id))
			continue;
		if (tally)
			verdict_add_run(tally, &verdict);
		return 0;
	}
	*fault = numbered;
	return err;
}

int scenario_name_sites(struct runner *runner, struct scenario *scenario,
			const struct report *report, const char *id, struct verdict *tally,
			struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < report->head.fired_count; i++)
		err = name_site(runner, scenario, &report->fired[i], id, tally, error);
	return err;
}

/* The function in which @finding saw that fault fire; NULL if it did not, or has no name for it. */
static const char *site_seen(const struct finding *finding, const struct call *call,
			     const struct fault *fault)
{
	auto_text text = { 0 };
	json_t *entry;
	size_t i;

	fault_print(fault, &text);
	json_array_foreach(json_object_get(finding->facts, "faults"), i, entry) {
		const char *printed, *site;
		int line;

		if (json_unpack(entry, "{s:i, s:s, s:s}", "line", &line, "fault", &printed, "site",
				&site) ||
		    line != (int)call->line || !streq(printed, text.data))
			continue;
		site = strstr(site, " in ");
		return site ? site + strlen(" in ") : NULL;
	}
	return NULL;
}

/* Returns 1, and leaves the fault there, if some point of its site gives the finding. */
static int search_site(struct runner *runner, struct scenario *scenario, size_t call, size_t index,
		       const struct finding *finding, struct other_symptom *other,
		       struct error *error)
{
	struct fault *fault = &scenario->calls[call].faults[index];
	const struct fault numbered = *fault;
	const char *site = site_seen(finding, &scenario->calls[call], fault);
	uint32_t first = 1, last = MIN(numbered.target, MOST_TRIES);
	auto_verdict verdict = { 0 };
	int err = 0;

	if (*fault->site) {
		if (fault_types[fault->kind].stops)
			return 0;
		first = numbered.target > MOST_DRIFT ? numbered.target - MOST_DRIFT : 1;
		last = numbered.target + MOST_DRIFT;
	} else if (!site || fault_types[fault->kind].targets || !fault_set_site(fault, site)) {
		return 0;
	}
	for (fault->target = first; fault->target <= last; fault->target++) {
		err = runner->run(runner, scenario, RUN_QUICK, &verdict, error);
		if (!err && findings_find(&verdict.findings, finding->id))
			return 1;
		if (!err && verdict.findings.count && !other->scenario.count) {
			other->scenario = scenario_copy(scenario);
			findings_add_copy(&other->findings, verdict.findings.at);
		}
		/* A guest that dies of another bug cannot tell that the fault fired. */
		if (err || (!point_hit(verdict.report, call, index) && !verdict.findings.count))
			break;
	}
	*fault = numbered;
	return err;
}

int scenario_search_sites(struct runner *runner, struct scenario *scenario,
			  const struct finding *finding, struct other_symptom *other,
			  struct error *error)
{
	int found = 0;

	for (size_t call = 0; call < scenario->count; call++)
		for (size_t i = 0; !found && i < scenario->calls[call].fault_count; i++)
			found = search_site(runner, scenario, call, i, finding, other, error);
	return found;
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
