#include "triage/pipeline/steps.h"

#include <errno.h>
#include <unistd.h>

#include "host/runner/program.h"
#include "host/runner/provenance.h"
#include "scenario/join.h"
#include "scenario/parse.h"
#include "scenario/print.h"
#include "triage/export/export.h"
#include "triage/judge/confirm.h"
#include "triage/judge/site.h"
#include "triage/store/store.h"

#define VERIFYING_RUNS 3

static int load(const struct chore *chore, const char *name, struct scenario *scenario,
		struct error *error)
{
	auto_free char *path = path_join(chore->dir, name);

	return scenario_load(path, scenario, error);
}

static int save(const struct chore *chore, const char *name, const struct scenario *scenario,
		struct error *error)
{
	auto_free char *path = path_join(chore->dir, name);

	return scenario_save(scenario, path, error);
}

static int advance(const struct chore *chore, enum triage_step next, struct error *error)
{
	finding_set_next_step(chore->finding, next);
	return store_write_finding(chore->dir, chore->finding, error);
}

static int accept_finding(const struct bench *bench, struct finding *finding,
			  const struct scenario *scenario, const struct verdict *verdict,
			  struct error *error)
{
	finding_set_next_step(finding, TRIAGE_MINIMIZE);

	int err = provenance_store_finding(&bench->machine.guest, bench->work, SHELF_FINDINGS,
					   finding, scenario, text_str(&verdict->log), error);

	if (!err)
		store_remove(bench->work, SHELF_UNCONFIRMED, finding->id);
	return err;
}

/* Makes @scenario the earlier inputs with itself at their end; false if there are none. */
static bool join_earlier(const struct chore *chore, struct scenario *scenario)
{
	auto_scenario joined = { 0 };
	struct error ignored;

	if (load(chore, FINDING_EARLIER, &joined, &ignored) || !scenario_join(&joined, scenario))
		return false;
	scenario_free(scenario);
	*scenario = scenario_copy(&joined);
	return true;
}

/* For what stays in its folder: a candidate that failed, or a kernel's report. */
static int note_rate(const struct chore *chore, const struct scenario *scenario,
		     const struct verdict *verdict, struct error *error)
{
	auto_free char *earlier = path_join(chore->dir, FINDING_EARLIER);
	struct finding *finding = chore->finding;
	const struct finding *again = findings_find(&verdict->findings, finding->id);
	bool goes_on = again && finding_is_confirmed(again);
	int err = goes_on ? save(chore, FINDING_SCENARIO, scenario, error) : 0;

	if (goes_on) {
		json_object_update(finding->facts, again->facts);
		unlink(earlier);
	}
	finding->runs += verdict->runs;
	finding->hits += again ? again->hits : 0;
	return err ?: advance(chore, goes_on ? TRIAGE_MINIMIZE : TRIAGE_DONE, error);
}

static int confirm_step(struct bench *bench, const struct chore *chore, struct scenario *scenario,
			struct error *error)
{
	struct runner *runner = &bench->machine.runner;
	const char *id = chore->finding->id;
	auto_verdict verdict = { 0 };
	int err = confirm(runner, scenario, id, &verdict, error);

	if (!err && !verdict.findings.count && join_earlier(chore, scenario))
		err = confirm(runner, scenario, id, &verdict, error);
	for (size_t i = 0; !err && i < verdict.findings.count; i++)
		if (finding_is_confirmed(&verdict.findings.at[i]))
			err = accept_finding(bench, &verdict.findings.at[i], scenario, &verdict,
					     error);
	return err || !dir_exists(chore->dir) ? err : note_rate(chore, scenario, &verdict, error);
}

/* The finding's own lines are those of scenario.rxe, so minimal.rxe has its own account. */
static int save_minimal(struct bench *bench, bool complete, struct error *error)
{
	static const char *const copied[] = { "leaked", "faults", "at", "stack" };
	const struct minimizer *minimizer = &bench->minimizer;
	const struct finding *shrunk = minimizer_finding(minimizer);
	const struct report_head *head = &minimizer->verdict.report->head;
	const struct chore *chore = bench->chore;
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
	json_object_set_new(chore->finding->facts, "minimal", minimal);
	bench->saved_revision = minimizer->revision;
	return save(chore, FINDING_MINIMAL, &minimizer->best, error) ?:
		       store_write_finding(chore->dir, chore->finding, error);
}

static bool carry_on(struct minimizer *minimizer)
{
	struct bench *bench = (struct bench *)minimizer;

	if (minimizer->revision != bench->saved_revision &&
	    save_minimal(bench, false, &bench->failure))
		return false;
	bench->pace = bench->ask(bench, bench->chore);
	return bench->pace == PACE_GO_ON;
}

static int minimize_step(struct bench *bench, const struct chore *chore,
			 const struct scenario *scenario, struct error *error)
{
	bench->minimizer = (struct minimizer){
		.runner = &bench->machine.runner,
		.wanted = chore->finding->id,
		.carry_on = carry_on,
	};
	bench->chore = chore;
	bench->saved_revision = 0;

	int err = minimize(&bench->minimizer, scenario, error);

	if (*bench->failure.text)
		err = error_set(error, -EIO, "%s", bench->failure.text);
	else if (err == -EINTR)
		err = bench->pace == PACE_YIELD ? 0 : advance(chore, TRIAGE_EXPORT, error);
	else if (err == -ESRCH)
		err = advance(chore, TRIAGE_EXPORT, error);
	else if (!err)
		err = save_minimal(bench, true, error) ?: advance(chore, TRIAGE_EXPORT, error);
	minimizer_free(&bench->minimizer);
	return err;
}

static int export_step(struct bench *bench, const struct chore *chore,
		       const struct scenario *scenario, const char *name, struct error *error)
{
	auto_free char *path = path_join(chore->dir, FINDING_REPRODUCER);
	struct machine_programs programs = machine_programs(&bench->machine);
	const struct export_job job = {
		.scenario = scenario,
		.finding = chore->finding,
		.name = name,
		.path = path,
		.runner = &bench->machine.runner,
		.programs = &programs.runner,
		.runs = finding_is_slow(chore->finding) ? 1 : VERIFYING_RUNS,
	};
	auto_export_result result = { 0 };

	/* A finding that cannot be exported must not end the campaign. */
	if (export_write(&job, &result, error))
		SET_TEXT(result.reason, "%s", error->text);
	json_object_set_new(chore->finding->facts, "reproducer", export_result_json(&result));

	const json_t *minimal = json_object_get(chore->finding->facts, "minimal");
	bool was_cut_short = json_is_false(json_object_get(minimal, "complete"));

	return advance(chore, was_cut_short ? TRIAGE_MINIMIZE : TRIAGE_DONE, error);
}

int bench_work(struct bench *bench, const struct chore *chore, struct error *error)
{
	auto_free char *minimal = path_join(chore->dir, FINDING_MINIMAL);
	const char *name = file_exists(minimal) ? FINDING_MINIMAL : FINDING_SCENARIO;
	auto_scenario scenario = { 0 };

	bench->pace = PACE_GO_ON;
	if (load(chore, name, &scenario, error)) {
		notice("passing over a finding: %s", error->text);
		return advance(chore, TRIAGE_DONE, error);
	}
	scenario_number_lines(&scenario);
	switch (finding_next_step(chore->finding)) {
	case TRIAGE_CONFIRM:
		return confirm_step(bench, chore, &scenario, error);
	case TRIAGE_MINIMIZE:
		return minimize_step(bench, chore, &scenario, error);
	default:
		return export_step(bench, chore, &scenario, name, error);
	}
}
