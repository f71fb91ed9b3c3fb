#include "triage/bugs/identify.h"

#include "triage/bugs/cause.h"
#include "triage/bugs/symptoms.h"
#include "triage/judge/site.h"

int bugs_prepare(struct known *known, struct rdma_stack *stack, struct error *error)
{
	int err = 0;

	presence_recall(known, stack->key);
	for (struct known_bug *bug = known->bugs;
	     !err && bug && bug < known->bugs + known->bug_count; bug++)
		if (bug->presence == PRESENCE_UNTRIED &&
		    !(bug->trigger_count && bug->symptoms.count))
			err = presence_try(bug, stack, error);
	return err;
}

/* A cached "fixed" may be a race that was missed, so a sighting gets it a second try. */
static int settle(struct known_bug *bug, struct rdma_stack *stack, const struct sighting *sighting,
		  struct finding *finding, struct error *error)
{
	bool fits = known_bug_fits(bug, sighting->scenario, sighting->report, finding);
	int err = fits && bug->presence != PRESENCE_PRESENT && !bug->was_run ?
			  presence_try(bug, stack, error) :
			  0;

	/* A later reader has no report, and might see a trigger in calls that were skipped. */
	if (!err && (fits || known_bug_fits(bug, sighting->scenario, NULL, finding)))
		known_bug_settle(bug, finding, fits && bug->presence == PRESENCE_PRESENT);
	return err;
}

int bugs_recognise(struct known *known, struct rdma_stack *stack, const struct sighting *sighting,
		   struct finding *finding, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < known->bug_count; i++)
		err = settle(&known->bugs[i], stack, sighting, finding, error);
	if (!err)
		known_recognise(known, sighting->scenario, sighting->report, finding);
	return err;
}

/* An input that has a sure trigger and no finding suggests that the bug has been fixed. */
static int check_for_fix(struct known_bug *bug, struct rdma_stack *stack,
			 const struct scenario *scenario, const struct verdict *verdict,
			 struct error *error)
{
	json_auto_t *faults = site_faults_json(scenario, verdict->report, NO_CALL);
	const struct sighting sighting = { scenario, verdict->report, faults };

	if (!bug->reason || bug->presence != PRESENCE_UNTRIED || verdict->findings.count)
		return 0;
	for (size_t i = 0; i < bug->trigger_count; i++)
		if (bug->triggers[i].is_sure && trigger_is_in(&bug->triggers[i], &sighting))
			return presence_try(bug, stack, error);
	return 0;
}

bool bugs_defuse(const struct known *known, const struct scenario *scenario,
		 const struct verdict *verdict, struct scenario *defused)
{
	const struct findings *findings = &verdict->findings;
	bool changed = false;

	*defused = scenario_copy(scenario);
	for (const struct finding *at = findings->at; at && at < findings->at + findings->count;
	     at++)
		for (size_t i = 0; i < known->bug_count; i++)
			if (known_bug_may_be_present(&known->bugs[i]) &&
			    known_bug_fits(&known->bugs[i], scenario, verdict->report, at))
				changed |= known_bug_defuse(&known->bugs[i], defused,
							    json_object_get(at->facts, "faults"));
	return changed && defused->count;
}

static int name_findings(struct known *known, struct rdma_stack *stack,
			 const struct scenario *scenario, struct verdict *verdict,
			 struct error *error)
{
	const struct sighting sighting = { .scenario = scenario, .report = verdict->report };
	int err = 0;

	for (size_t i = 0; i < known->bug_count; i++)
		presence_note(&known->bugs[i], stack, scenario, verdict);
	for (size_t i = 0; !err && i < verdict->findings.count; i++) {
		struct finding *finding = &verdict->findings.at[i];

		err = bugs_recognise(known, stack, &sighting, finding, error);
		if (err || *finding->listed_as)
			continue;
		err = cause_trace(stack->runner, scenario, finding, error);
		/* The list may name the key that it has now. */
		known_recognise(known, scenario, verdict->report, finding);
	}
	return err;
}

/* A crash or a hang ends the run, so the verdict says nothing of the later calls. */
static bool is_accepted_but_cut_short(const struct verdict *verdict)
{
	return !findings_count_new(&verdict->findings) &&
	       (verdict->guest_fate != GUEST_ALIVE || verdict->report->head.ending != ENDING_DONE);
}

static void keep_repeated(struct findings *findings, const struct findings *earlier)
{
	struct findings repeated = { 0 };

	for (size_t i = 0; i < findings->count; i++)
		if (findings_find(earlier, findings->at[i].id))
			findings_add_copy(&repeated, &findings->at[i]);
	findings_free(findings);
	*findings = repeated;
}

static void add_hidden(const struct known *known, const struct scenario *scenario,
		       struct findings *findings, const struct finding *hidden)
{
	const struct finding *first = findings_find(findings, hidden->id);

	if (first ? findings_share_bug(first, hidden) : hidden->known)
		return;

	unsigned int runs = first ? first->runs : 1, hits = first ? first->hits : 1;
	struct finding *added = findings_add_copy(findings, hidden);

	added->runs = runs;
	added->hits = hits;
	json_object_set_new(added->facts, "behind_known", json_true());
	/* It is stored with @scenario, in which a later reader would find the known trigger. */
	for (const struct known_bug *bug = known->bugs; bug && bug < known->bugs + known->bug_count;
	     bug++)
		if (!known_bug_is_settled(bug, added) && known_bug_fits(bug, scenario, NULL, added))
			known_bug_settle(bug, added, false);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes a call or a fault away. */
int bugs_uncover(struct known *known, struct rdma_stack *stack, const struct scenario *scenario,
		 struct verdict *verdict, struct error *error)
{
	auto_scenario defused = { 0 };
	auto_verdict rest = { 0 };

	if (!bugs_defuse(known, scenario, verdict, &defused))
		return 0;

	int err = stack->runner->run(stack->runner, &defused, 0, &rest, error);

	if (!is_accepted_but_cut_short(verdict))
		keep_repeated(&rest.findings, &verdict->findings);
	err = err ?: name_findings(known, stack, &defused, &rest, error);
	err = err ?: bugs_uncover(known, stack, &defused, &rest, error);
	for (size_t i = 0; !err && i < rest.findings.count; i++)
		add_hidden(known, scenario, &verdict->findings, &rest.findings.at[i]);
	return err;
}

int bugs_identify(struct known *known, struct rdma_stack *stack, const struct scenario *scenario,
		  struct verdict *verdict, struct error *error)
{
	int err = bugs_prepare(known, stack, error);

	for (size_t i = 0; !err && i < known->bug_count; i++)
		err = check_for_fix(&known->bugs[i], stack, scenario, verdict, error);
	return err ?: name_findings(known, stack, scenario, verdict, error);
}
