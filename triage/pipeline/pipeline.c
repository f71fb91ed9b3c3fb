#include "triage/pipeline/pipeline.h"

#include <errno.h>

#include "scenario/parse.h"
#include "scenario/print.h"
#include "triage/export/export.h"
#include "triage/judge/site.h"
#include "triage/pipeline/candidate.h"

#define VERIFYING_RUNS 3

static int load(const struct backlog_item *item, const char *name, struct scenario *scenario,
		struct error *error)
{
	auto_free char *path = path_join(item->dir, name);

	return scenario_load(path, scenario, error);
}

static int save(const struct backlog_item *item, const char *name, const struct scenario *scenario,
		struct error *error)
{
	auto_free char *path = path_join(item->dir, name);

	return scenario_save(scenario, path, error);
}

static int advance(const struct backlog_item *item, enum triage_step next, struct error *error)
{
	finding_set_next_step(item->finding, next);
	return store_write_finding(item->dir, item->finding, error);
}

/* The finding's own lines are those of scenario.rxe, so minimal.rxe gets separate evidence. */
static int save_minimal(struct pipeline *pipeline, bool complete, struct error *error)
{
	static const char *const copied[] = { "leaked", "faults", "at", "stack", "order" };
	const struct minimizer *minimizer = &pipeline->minimizer;
	const struct finding *shrunk = minimizer_finding(minimizer);
	const struct report_head *head = &minimizer->verdict.report->head;
	const struct backlog_item *item = pipeline->item;
	json_t *minimal =
		json_pack("{s:b, s:i, s:i, s:i, s:o}", "complete", complete, "trials",
			  minimizer->trials, "runs", shrunk->runs, "hits", shrunk->hits, "calls",
			  result_calls_json(&minimizer->best, minimizer->verdict.report));

	for (size_t i = 0; i < ARRAY_SIZE(copied); i++)
		if (json_object_get(shrunk->facts, copied[i]))
			json_object_set(minimal, copied[i],
					json_object_get(shrunk->facts, copied[i]));
	/* A kernel's report names no call, but the guest died in one. */
	if (!json_object_get(minimal, "at") && minimizer->verdict.guest_fate != GUEST_ALIVE &&
	    head->at_call != NO_CALL && minimizer->best.calls[head->at_call].op == head->at_op)
		json_object_set_new(minimal, "at",
				    site_call_json(&minimizer->best, (size_t)head->at_call));
	json_object_set_new(item->finding->facts, "minimal", minimal);
	pipeline->saved_revision = minimizer->revision;
	return save(item, FINDING_MINIMAL, &minimizer->best, error) ?:
		       store_write_finding(item->dir, item->finding, error);
}

static bool carry_on(struct minimizer *minimizer)
{
	struct pipeline *pipeline = (struct pipeline *)minimizer;

	if (minimizer->revision != pipeline->saved_revision &&
	    save_minimal(pipeline, false, &pipeline->failure))
		return false;
	pipeline->pace = pipeline->ask(pipeline, pipeline->item);
	return pipeline->pace == PACE_GO_ON;
}

static int minimize_step(struct pipeline *pipeline, const struct backlog_item *item,
			 const struct scenario *scenario, struct error *error)
{
	pipeline->minimizer = (struct minimizer){
		.runner = pipeline->stack->runner,
		.wanted = item->finding->id,
		.is_confirmed = true,
		.carry_on = carry_on,
	};
	pipeline->item = item;
	pipeline->saved_revision = 0;

	int err = minimize(&pipeline->minimizer, scenario, error);

	if (*pipeline->failure.text)
		err = error_set(error, -EIO, "%s", pipeline->failure.text);
	else if (err == -EINTR)
		err = pipeline->pace == PACE_YIELD ? 0 : advance(item, TRIAGE_EXPORT, error);
	else if (err == -ESRCH)
		err = advance(item, TRIAGE_EXPORT, error);
	else if (!err)
		err = save_minimal(pipeline, true, error) ?: advance(item, TRIAGE_EXPORT, error);
	minimizer_free(&pipeline->minimizer);
	return err;
}

static int export_step(struct pipeline *pipeline, const struct backlog_item *item,
		       const struct scenario *scenario, const char *name, struct error *error)
{
	auto_free char *path = path_join(item->dir, FINDING_REPRODUCER);
	const struct export_job job = {
		.scenario = scenario,
		.finding = item->finding,
		.name = name,
		.path = path,
		.runner = pipeline->stack->runner,
		.programs = pipeline->programs,
		.runs = finding_is_slow(item->finding) ? 1 : VERIFYING_RUNS,
	};
	auto_export_result result = { 0 };

	/* A finding that cannot be exported must not end the campaign. */
	if (export_write(&job, &result, error))
		SET_TEXT(result.reason, "%s", error->text);
	json_object_set_new(item->finding->facts, "reproducer", export_result_json(&result));

	const json_t *minimal = json_object_get(item->finding->facts, "minimal");
	bool was_cut_short = json_is_false(json_object_get(minimal, "complete"));

	return advance(item, was_cut_short ? TRIAGE_MINIMIZE : TRIAGE_DONE, error);
}

int pipeline_step(struct pipeline *pipeline, const struct backlog_item *item, struct error *error)
{
	const char *name = store_best_scenario(item->dir);
	auto_scenario scenario = { 0 };

	pipeline->pace = PACE_GO_ON;
	if (load(item, name, &scenario, error)) {
		notice("passing over a finding: %s", error->text);
		return advance(item, TRIAGE_DONE, error);
	}
	scenario_number_lines(&scenario);
	switch (finding_next_step(item->finding)) {
	case TRIAGE_CONFIRM:
		return candidate_try(pipeline, item, &scenario, error);
	case TRIAGE_MINIMIZE:
		return minimize_step(pipeline, item, &scenario, error);
	default:
		return export_step(pipeline, item, &scenario, name, error);
	}
}
