#include "triage/bugs/presence.h"

#include <inttypes.h>

#include "scenario/print.h"

/* A race may need a few runs. */
#define PLAIN_RUNS 3
#define MOST_SITES_TRIED 64

static const char *const presence_names[] = {
	[PRESENCE_UNTRIED] = "untried",
	[PRESENCE_PRESENT] = "present",
	[PRESENCE_FIXED] = "fixed",
	[PRESENCE_UNTESTED] = "untested",
};

struct attempt {
	struct known_bug *bug;
	struct rdma_stack *stack;
	struct verdict verdict;
	/* A run has reached the trigger and proved something. */
	bool has_looked;
	int err;
	struct error *error;
};

static char *answer_path(uint64_t stack_key, uint64_t question)
{
	struct error ignored;
	auto_free char *name = xasprintf("stacks/%016" PRIx64, stack_key);
	auto_free char *dir = path_cache(name, &ignored);

	return dir ? xasprintf("%s/%016" PRIx64 ".json", dir, question) : NULL;
}

json_t *stack_recall(uint64_t stack_key, uint64_t question)
{
	auto_free char *path = answer_path(stack_key, question);

	return path ? json_load_file(path, 0, NULL) : NULL;
}

void stack_remember(uint64_t stack_key, uint64_t question, const json_t *answer)
{
	auto_free char *path = answer_path(stack_key, question);
	auto_free char *text = json_dumps(answer, 0);
	struct error ignored;

	if (path && text)
		file_write(path, text, strlen(text), &ignored);
}

static void adopt(struct known_bug *bug, const json_t *answer)
{
	bug->presence = PRESENCE_UNTRIED;
	for (enum presence presence = 0; presence < ARRAY_SIZE(presence_names); presence++)
		if (streq(json_text(answer, "presence"), presence_names[presence]))
			bug->presence = presence;
	if (bug->presence == PRESENCE_PRESENT)
		known_bug_learn(bug, json_object_get(answer, "titles"),
				json_object_get(answer, "faults"));
}

void presence_recall(struct known *known, uint64_t stack_key)
{
	for (size_t i = 0; known->stack_key != stack_key && i < known->bug_count; i++) {
		known->bugs[i].presence = PRESENCE_UNTRIED;
		known->bugs[i].was_run = false;
	}
	known->stack_key = stack_key;
	for (size_t i = 0; i < known->bug_count; i++) {
		if (known->bugs[i].presence == PRESENCE_PRESENT)
			continue;

		json_auto_t *answer = stack_recall(stack_key, known->bugs[i].text_hash);

		if (answer)
			adopt(&known->bugs[i], answer);
	}
}

static void conclude(struct known_bug *bug, const struct rdma_stack *stack, enum presence presence,
		     const struct findings *findings)
{
	json_auto_t *answer =
		json_pack("{s:s, s:[]}", "presence", presence_names[presence], "titles");

	for (size_t i = 0; i < findings->count; i++) {
		json_array_append_new(json_object_get(answer, "titles"),
				      json_plain(findings->at[i].title));
		json_object_set(answer, "faults", json_object_get(findings->at[i].facts, "faults"));
	}
	stack_remember(stack->key, bug->text_hash, answer);
	adopt(bug, answer);
	bug->was_run = true;
}

/* A scenario that says nothing of itself stands for whatever it gives. */
static bool shows_bug(const struct known_bug *bug, const struct scenario *scenario,
		      const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->findings.count; i++) {
		const struct finding *finding = &verdict->findings.at[i];

		if (bug->trigger_count && bug->symptoms.count ?
			    known_bug_fits(bug, scenario, verdict->report, finding) :
			    !bug->symptoms.count || known_bug_has_symptom(bug, finding))
			return true;
	}
	return false;
}

void presence_note(struct known_bug *bug, const struct rdma_stack *stack,
		   const struct scenario *scenario, const struct verdict *verdict)
{
	auto_text own = { 0 }, other = { 0 };

	if (bug->presence == PRESENCE_PRESENT || scenario->count != bug->scenario.count)
		return;
	scenario_print(&bug->scenario, &own);
	scenario_print(scenario, &other);
	/* What is learnt from a run is tied to the lines of the bug's own file. */
	if (streq(own.data, other.data) && bug->trigger_count && shows_bug(bug, scenario, verdict))
		conclude(bug, stack, PRESENCE_PRESENT, &verdict->findings);
}

/* Returns true if no further run is needed. */
static bool run(struct attempt *attempt, const struct scenario *scenario)
{
	struct rdma_stack *stack = attempt->stack;
	struct verdict *verdict = &attempt->verdict;

	attempt->err = attempt->bug->needs_guard_heap ?
			       stack->run_guarded(stack, scenario, verdict, attempt->error) :
			       stack->runner->run(stack->runner, scenario, RUN_NEW_GUEST, verdict,
						  attempt->error);
	if (attempt->err)
		return true;
	attempt->has_looked |= !*verdict->untested && !verdict->findings.count;
	return shows_bug(attempt->bug, scenario, verdict);
}

static struct call *last_counted_fault(const struct scenario *scenario)
{
	for (struct call *call = scenario->calls + scenario->count; call-- > scenario->calls;)
		if (call->fault_count &&
		    !fault_types[call->faults[call->fault_count - 1].kind].targets)
			return call;
	return NULL;
}

/*
 * The nearest point to @nth whose site has not been tried. Marks all points of that site. A sticky
 * fault gets the site's first point, so that it fails them all.
 */
static uint32_t take_nearest(struct fault_point *points, size_t count, uint32_t nth, bool sticky)
{
	struct fault_point nearest = { 0 };

	for (size_t i = 0; i < count; i++)
		if (points[i].nth && (!nearest.nth || labs((long)points[i].nth - nth) <
							      labs((long)nearest.nth - nth)))
			nearest = points[i];
	for (size_t i = 0; i < count; i++) {
		if (points[i].site != nearest.site || !points[i].nth)
			continue;
		nearest.nth = sticky ? MIN(nearest.nth, points[i].nth) : nearest.nth;
		points[i].nth = 0;
	}
	return nearest.nth;
}

/* A fault's number differs between builds, so the sites around it are tried too. */
static bool run_with_other_numbers(struct attempt *attempt)
{
	auto_scenario scenario = scenario_copy(&attempt->bug->scenario);
	struct call *call = last_counted_fault(&scenario);

	if (!call || !attempt->bug->symptoms.count)
		return false;

	struct fault *fault = &call->faults[call->fault_count - 1];
	const struct report *report = attempt->verdict.report;
	auto_free struct fault_point *points = NULL;
	uint32_t written = fault->target;
	size_t count = 0;

	fault->target = MAX_FAULT_POINT;
	if (run(attempt, &scenario))
		return true;
	for (size_t i = 0; i < report->head.point_count; i++)
		if (report->points[i].call == call - scenario.calls &&
		    report->points[i].kind == fault->kind)
			*APPEND(points, count) = report->points[i];
	for (int i = 0; i < MOST_SITES_TRIED; i++) {
		fault->target = take_nearest(points, count, written, fault->sticky);
		if (!fault->target)
			break;
		if (run(attempt, &scenario))
			return true;
	}
	return false;
}

int presence_try(struct known_bug *bug, struct rdma_stack *stack, struct error *error)
{
	struct attempt attempt = { .bug = bug, .stack = stack, .error = error };
	bool can_run = stack->siw || !bug->needs_siw, is_over = false;

	for (int i = 0; can_run && !is_over && i < PLAIN_RUNS; i++)
		is_over = run(&attempt, &bug->scenario);
	is_over = is_over || (can_run && run_with_other_numbers(&attempt));

	/* That a bug of one driver does not show with the other is no fix. */
	bool is_fixed = attempt.has_looked && stack->siw == bug->needs_siw;

	if (!attempt.err)
		conclude(bug, stack,
			 is_over  ? PRESENCE_PRESENT :
			 is_fixed ? PRESENCE_FIXED :
				    PRESENCE_UNTESTED,
			 &attempt.verdict.findings);
	verdict_free(&attempt.verdict);
	return attempt.err;
}

json_t *presence_list(const struct known *known, enum presence presence)
{
	json_t *paths = json_array();

	for (size_t i = 0; i < known->bug_count; i++)
		if (known->bugs[i].reason && known->bugs[i].presence == presence)
			json_array_append_new(paths, json_plain(known->bugs[i].path));
	return paths;
}
