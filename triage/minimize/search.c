/*
 * Tries one candidate: repeats it as the criteria ask, and renumbers faults that miss their site.
 */
#include "triage/minimize/search.h"

#include <errno.h>

#include "base/hash.h"

bool search_run(struct search *search, const struct scenario *scenario, unsigned int flags)
{
	struct minimizer *minimizer = search->minimizer;
	struct runner *runner = minimizer->runner;

	if (search->stopped)
		return false;
	search->stopped = runner->run(runner, scenario, flags | search->every_run, &search->latest,
				      search->error);
	minimizer->trials += !search->stopped;
	return !search->stopped && findings_find(&search->latest.findings, minimizer->id);
}

/* Drops generated names such as cq7, which suggest six removed CQs. Printing assigns new ones. */
static void drop_numbered_names(struct scenario *scenario)
{
	for (struct call *call = scenario->calls; call < scenario->calls + scenario->count;
	     call++) {
		const struct kind *kind = call_op(call)->makes;

		if (!kind || !kind->prefix || !starts_with(call->name, kind->prefix))
			continue;

		const char *number = call->name + strlen(kind->prefix);

		if (*number && !number[strspn(number, "0123456789")])
			memset(call->name, 0, sizeof(call->name));
	}
}

void search_keep(struct search *search, const struct scenario *scenario)
{
	struct minimizer *minimizer = search->minimizer;
	struct verdict former = minimizer->verdict;

	scenario_free(&minimizer->best);
	minimizer->best = scenario_copy(scenario);
	drop_numbered_names(&minimizer->best);
	minimizer->verdict = search->latest;
	minimizer->revision++;
	search->latest = former;
}

void search_report_progress(struct search *search)
{
	struct minimizer *minimizer = search->minimizer;

	if (!search->stopped && minimizer->carry_on && !minimizer->carry_on(minimizer))
		search->stopped = error_set(search->error, -EINTR, "stopped before the end");
}

static uint64_t hash_scenario(const struct scenario *scenario)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < scenario->count; i++) {
		const struct call *call = &scenario->calls[i];

		hash = XXH64(call->args, sizeof(call->args), hash_number(hash, call->op));
		for (size_t k = 0; k < call->fault_count; k++) {
			const struct fault *fault = &call->faults[k];
			const uint32_t fields[] = { fault->kind, fault->sticky, fault->retry,
						    fault->error, fault->target };

			hash = XXH64(fields, sizeof(fields), hash_string(hash, fault->site));
		}
	}
	return hash;
}

static bool was_dropped(const struct search *search, uint64_t hash)
{
	for (size_t i = 0; i < search->dropped_count; i++)
		if (search->dropped[i] == hash)
			return true;
	return false;
}

static bool meets_criteria(struct search *search, const struct scenario *candidate)
{
	const struct criteria *criteria = &search->criteria;
	unsigned int hits = 0, misses = 0;

	while (hits < criteria->hits && misses < criteria->misses && !search->stopped) {
		bool hit = search_run(search, candidate, criteria->run_flags);

		hits += hit;
		misses = hit ? 0 : misses + 1;
		if (hits == criteria->hits)
			search_keep(search, candidate);
		search_report_progress(search);
	}
	return hits == criteria->hits;
}

/* Returns the point at which a fault of @kind fired in @call, or NULL. */
static const struct fault_point *fired_at(const struct report *report, size_t call, uint8_t kind)
{
	for (size_t i = 0; i < report->head.fired_count; i++)
		if (report->fired[i].point.call == call && report->fired[i].point.kind == kind)
			return &report->fired[i].point;
	return NULL;
}

static bool is_at_site(const struct fault_point *point, size_t call, const struct fault_point *aim)
{
	return point->call == call && point->kind == aim->kind && point->site == aim->site;
}

/*
 * Finds the fault point @aim of the run @former again in @call of the run @report. Returns its
 * number there, or 0 if the call did not reach it.
 */
static uint32_t renumber(const struct report *former, const struct fault_point *aim,
			 const struct report *report, size_t call)
{
	size_t earlier_visits = 0;

	for (size_t i = 0; i < former->head.point_count; i++)
		earlier_visits += is_at_site(&former->points[i], aim->call, aim) &&
				  former->points[i].nth < aim->nth;
	for (size_t i = 0; i < report->head.point_count; i++)
		if (is_at_site(&report->points[i], call, aim) && !earlier_visits--)
			return report->points[i].nth;
	return 0;
}

/*
 * The first call into a library also initialises it, so removing one call can shift the fault
 * numbers of another. This points @fault at its old site again. @origin is the call's index in the
 * best scenario.
 */
static bool retarget_fault(struct search *search, struct scenario *candidate, size_t call,
			   size_t origin, struct fault *fault)
{
	const struct report *former = search->minimizer->verdict.report;
	const struct report *report = search->latest.report;
	const struct fault_point *aim = fired_at(former, origin, fault->kind);
	const struct fault_point *landed = fired_at(report, call, fault->kind);
	uint32_t target = fault->target;

	if (!aim || *fault->site || fault_types[fault->kind].targets ||
	    (landed && landed->site == aim->site))
		return false;

	uint32_t nth = renumber(former, aim, report, call);

	/* The fault fired before the call reached the old site, so run the call once without it. */
	if (!nth && landed) {
		fault->target = MAX_FAULT_POINT;
		search_run(search, candidate, RUN_QUICK);
		nth = renumber(former, aim, report, call);
		search_report_progress(search);
	}
	fault->target = nth ?: target;
	return fault->target != target;
}

bool search_try(struct search *search, const struct scenario *candidate)
{
	uint64_t hash = hash_scenario(candidate);

	if (search->stopped || !candidate->count || was_dropped(search, hash) ||
	    hash == hash_scenario(&search->minimizer->best))
		return false;

	auto_scenario numbered = scenario_copy(candidate);
	bool lost_calls = candidate->count < search->minimizer->best.count;

	scenario_number_lines(&numbered);
	if (meets_criteria(search, &numbered))
		return true;
	for (size_t i = 0; lost_calls && i < numbered.count; i++)
		for (size_t k = 0; k < numbered.calls[i].fault_count && !search->stopped; k++)
			if (retarget_fault(search, &numbered, i, candidate->calls[i].line - 1,
					   &numbered.calls[i].faults[k]) &&
			    meets_criteria(search, &numbered))
				return true;
	*APPEND(search->dropped, search->dropped_count) = hash;
	return false;
}
