#include "host/generate/budget.h"

#include "scenario/print.h"

/* Below the 5% that is promised, because an input's cost is known only afterwards. */
#define SHARE_PERCENT 2
/* A trigger that only sometimes works is avoided once it has worked in one input of this many. */
#define OFTEN 4
/* What a hang is expected to cost before it has been met: a deadline and a new guest. */
#define HANG_COST SECONDS(3)

void budget_open(struct budget *budget, const struct known *known)
{
	*budget = (struct budget){ .known = known,
				   .costs = xcalloc(known->bug_count + 1, sizeof(*budget->costs)),
				   .sites = json_object() };
}

void budget_free(struct budget *budget)
{
	free(budget->costs);
	json_decref(budget->sites);
}

/* A fault's number means another site in a process that has yet to set up the libraries. */
static char *site_key(const struct scenario *scenario, const struct call *call,
		      const struct fault *fault)
{
	return xasprintf("%d %u %u %u %u %s", !!(call_op(scenario->calls)->flags & OP_WARMS),
			 call->op, fault->kind, fault->target, fault->sticky, fault->site);
}

static void learn_sites(struct budget *budget, const struct scenario *scenario,
			const struct verdict *verdict, json_t *faults)
{
	const struct report *report = verdict->report;

	for (size_t i = 0; i < MIN(report->head.fired_count, json_array_size(faults)); i++) {
		const struct call *call = &scenario->calls[report->fired[i].point.call];
		auto_free char *key =
			site_key(scenario, call, &call->faults[report->fired[i].fault]);

		json_object_set(budget->sites, key, json_array_get(faults, i));
	}
}

/* What a run's "faults" would probably be. */
static json_t *predict_faults(const struct budget *budget, const struct scenario *scenario)
{
	json_t *faults = json_array();

	for (const struct call *call = scenario->calls; call < scenario->calls + scenario->count;
	     call++) {
		for (size_t i = 0; i < call->fault_count; i++) {
			auto_free char *key = site_key(scenario, call, &call->faults[i]);
			json_t *fault = json_copy(json_object_get(budget->sites, key));

			if (!fault)
				continue;
			json_object_set_new(fault, "line", json_integer(call->line));
			json_array_append_new(faults, fault);
		}
	}
	return faults;
}

static bool has_met(const struct known_bug *bug, const struct scenario *scenario,
		    const struct verdict *verdict)
{
	for (size_t i = 0; known_bug_may_be_present(bug) && i < verdict->findings.count; i++)
		if (known_bug_fits(bug, scenario, verdict->report, &verdict->findings.at[i]))
			return true;
	return false;
}

bool budget_charge(struct budget *budget, const struct scenario *scenario,
		   const struct verdict *verdict, micros cost)
{
	json_auto_t *faults = predict_faults(budget, scenario);
	const struct sighting foreseen = { .scenario = scenario, .faults = faults };
	bool met_any = false;

	for (size_t i = 0; i < budget->known->bug_count; i++) {
		const struct known_bug *bug = &budget->known->bugs[i];
		struct bug_cost *costs = &budget->costs[i];
		bool met = has_met(bug, scenario, verdict);

		if (costs->spent && known_bug_is_triggered(bug, &foreseen)) {
			costs->triggered++;
			costs->hits += met;
		}
		costs->spent += met ? cost : 0;
		costs->last = met ? cost : costs->last;
		met_any |= met;
	}
	if (met_any)
		learn_sites(budget, scenario, verdict,
			    json_object_get(verdict->findings.at->facts, "faults"));
	budget->spent += cost;
	budget->spent_on_bugs += met_any ? cost : 0;
	return met_any;
}

static micros time_left(const struct budget *budget)
{
	return budget->spent * SHARE_PERCENT / 100 - budget->spent_on_bugs;
}

bool budget_is_spent(const struct budget *budget)
{
	return time_left(budget) < 0;
}

/* A bug that has had much time must wait for more to be saved up, so the others get their turn. */
static bool may_run(const struct budget *budget, size_t index)
{
	const struct known_bug *bug = &budget->known->bugs[index];
	const struct bug_cost *cost = &budget->costs[index];

	/* Unless the list accepts a bug, the user wants to hear of it. */
	if (!known_bug_may_be_present(bug) || (!bug->reason && !cost->spent))
		return true;
	return cost->spent + (cost->last		   ?:
				      known_bug_hangs(bug) ? HANG_COST :
							     0) <=
	       time_left(budget);
}

static bool is_worth_avoiding(const struct trigger *trigger, const struct bug_cost *cost)
{
	return trigger->is_sure || (cost->hits && cost->hits * OFTEN >= cost->triggered);
}

static bool defuse(const struct budget *budget, struct scenario *scenario, bool only_met)
{
	scenario_number_lines(scenario);

	json_auto_t *faults = predict_faults(budget, scenario);
	bool changed = false;

	for (size_t i = 0; i < budget->known->bug_count; i++) {
		const struct known_bug *bug = &budget->known->bugs[i];

		if (only_met && !budget->costs[i].spent)
			continue;
		for (size_t k = 0; k < bug->trigger_count && !may_run(budget, i); k++)
			if (is_worth_avoiding(&bug->triggers[k], &budget->costs[i]))
				changed |= trigger_defuse(&bug->triggers[k], scenario, faults);
	}
	return changed;
}

bool budget_defuse(const struct budget *budget, struct scenario *scenario)
{
	return defuse(budget, scenario, false);
}

bool budget_defuse_met(const struct budget *budget, struct scenario *scenario)
{
	return defuse(budget, scenario, true);
}
