#include "triage/export/export.h"

#include <errno.h>

#include "base/file.h"
#include "triage/export/transcript.h"
#include "triage/export/program.h"
#include "triage/judge/kernel_report.h"

/* The most runs that a flaky finding, or a fault that fires only at times, is given. */
#define MOST_SCENARIO_RUNS 10
#define QUICK_SECONDS 40

struct export
{
	const struct export_job *job;
	struct export_result *result;
	struct program_recipe recipe;
	struct verdict verdict;
};

static void export_free(struct export *export)
{
	verdict_free(&export->verdict);
}

static const struct finding *choose(const struct findings *findings, const char *wanted)
{
	for (size_t i = 0; i < findings->count; i++)
		if (starts_with(findings->at[i].id, wanted) || streq(findings->at[i].title, wanted))
			return &findings->at[i];
	return NULL;
}

/* Without a run that can be trusted, the report is a guess and the reason is set. */
static void observe(struct export *export)
{
	const struct export_job *job = export->job;
	struct verdict *verdict = &export->verdict;
	struct export_result *result = export->result;
	const char *wanted = job->finding ? job->finding->id : job->wanted ?: "";
	const struct finding *seen = NULL;
	/* A stored hang has had its full deadline already. */
	unsigned int flags = job->finding && finding_is_slow(job->finding) ? RUN_QUICK : 0;
	struct error error;
	int err = job->runner ?
			  0 :
			  error_set(&error, -ENODEV, "%s", job->no_guest ?: "there is no guest");

	verdict_reset(verdict, job->scenario);
	for (int run = 0; !err && !seen && run < MOST_SCENARIO_RUNS; run++) {
		err = job->runner->run(job->runner, job->scenario, flags, verdict, &error);
		seen = choose(&verdict->findings, wanted);
		if (!*wanted && !*verdict->untested)
			break;
	}

	const struct report_head *head = &verdict->report->head;

	SET_TEXT(result->untested, "%s", err ? error.text : verdict->untested);
	if (err || (head->ending == ENDING_NONE && !head->steps)) {
		SET_TEXT(result->reason, "the scenario could not be run: %s",
			 err ? error.text : verdict->untested);
		transcript_guess_report(job->scenario, verdict->report);
	}
	if (seen || job->finding)
		export->recipe.finding = findings_add_copy(&result->findings, seen ?: job->finding);
	export->recipe.report = verdict->report;
}

static bool log_has_title(const struct text *log, const char *title)
{
	struct kernel_report found;

	for (size_t offset = 0; kernel_report_next(text_str(log), &offset, &found);)
		if (streq(found.title, title))
			return true;
	return false;
}

/* A program that fails for some other reason has shown nothing. */
static bool shows_bug(const struct program_recipe *recipe, const struct program_outcome *outcome)
{
	const struct finding *finding = recipe->finding;
	bool says_so = outcome->code == PROGRAM_SAW_BUG &&
		       strstr(text_str(&outcome->output), recipe->check->sign);
	bool is_lost = outcome->code == PROGRAM_LOST_GUEST;

	if (finding && streq(finding->kind, "kernel"))
		return (says_so || is_lost) && log_has_title(&outcome->log, finding->title);
	return says_so || (is_lost && finding && streq(finding->kind, "hang") &&
			   streq(finding->blame, "kernel"));
}

static void keep_outcome(struct program_outcome *kept, struct program_outcome *outcome)
{
	program_outcome_free(kept);
	*kept = *outcome;
	*outcome = (struct program_outcome){ 0 };
}

/* Nothing watches over these, so a second round that meets a hang would wait for ever. */
static bool is_quick(const struct check *check, const struct scenario *scenario)
{
	return (check->is_plain || check->method == CHECK_GROWTH) && !scenario_requires(scenario);
}

/* A check that misses once is dropped, since its variant with repeated attempts follows. */
static int try_check(const struct export *export, struct export_result *trial, struct error *error)
{
	struct program_runner *programs = export->job->programs;
	auto_text source = { 0 }, executable = { 0 };

	programs->seconds =
		is_quick(export->recipe.check, export->job->scenario) ? QUICK_SECONDS : 0;
	program_write(&export->recipe, &source);

	int err = program_compile(&source, &executable, error);

	while (!err && trial->runs < export->job->runs && (!trial->runs || trial->hits)) {
		auto_program_outcome outcome = { 0 };

		err = programs->run(programs, &executable, &outcome, error);
		if (err)
			break;
		trial->hits += shows_bug(&export->recipe, &outcome);
		if (!trial->runs++)
			keep_outcome(&trial->outcome, &outcome);
	}
	return err;
}

static void explain_miss(const struct export *export)
{
	struct export_result *result = export->result;
	int code = result->outcome.code;
	char ending[64];

	SET_TEXT(ending,
		 code == PROGRAM_TOO_SLOW   ? "did not finish in time" :
		 code == PROGRAM_LOST_GUEST ? "brought the guest down" :
					      "exited with %d",
		 code);
	if (export->recipe.finding)
		SET_TEXT(result->reason,
			 "in a fresh guest the program %s, and did not show this bug", ending);
	else
		SET_TEXT(result->reason,
			 "the scenario showed no bug%s%s; in a fresh guest the program %s",
			 *export->verdict.untested ? ", and " : "", export->verdict.untested,
			 ending);
}

/* Sets the recipe's check to the one with the most hits. */
static void verify(struct export *export, const struct checks *checks)
{
	struct export_result *result = export->result;
	const struct check *best = checks->at, *too_slow = NULL;
	struct error error;
	int err = 0;

	for (size_t i = 0; !err && i < checks->count && result->hits < export->job->runs; i++) {
		auto_export_result trial = { 0 };

		if (too_slow && too_slow->method == checks->at[i].method &&
		    too_slow->gauge == checks->at[i].gauge && too_slow->gauge)
			continue;
		export->recipe.check = &checks->at[i];
		err = try_check(export, &trial, &error);
		too_slow = trial.outcome.code == PROGRAM_TOO_SLOW ? &checks->at[i] : too_slow;
		if (i && trial.hits <= result->hits)
			continue;
		best = &checks->at[i];
		result->hits = trial.hits;
		result->runs = trial.runs;
		keep_outcome(&result->outcome, &trial.outcome);
	}
	export->recipe.check = best;
	result->verified = result->hits && export->recipe.finding;
	if (!result->verified && err)
		SET_TEXT(result->reason, "%s", error.text);
	else if (!result->verified)
		explain_miss(export);
}

static int save(const struct export *export, struct error *error)
{
	const struct export_result *result = export->result;
	struct program_recipe recipe = export->recipe;
	auto_text status = { 0 }, source = { 0 };

	if (result->verified)
		text_printf(&status,
			    "Verified: it showed the bug in %u of %u fresh guests, on Linux %s.",
			    result->hits, result->runs, export->job->programs->release);
	else
		text_printf(&status, "NOT VERIFIED: %s.",
			    *result->reason ? result->reason : "not yet run");
	recipe.status = status.data;
	program_write(&recipe, &source);
	return file_write(export->job->path, source.data, source.length, error);
}

int export_write(const struct export_job *job, struct export_result *result, struct error *error)
{
	AUTO(export_free)
	struct export export = {
		.job = job,
		.result = result,
		.recipe = { .scenario = job->scenario,
			    .name = job->name,
			    .status = "",
			    .is_selftest = job->is_selftest,
			    .siw = job->programs && job->programs->siw,
			    .guard_heap = job->programs && job->programs->guard_heap },
	};

	observe(&export);
	if (job->wanted && !export.recipe.finding && !*result->reason)
		return error_set(error, -ESRCH,
				 "%s gives no finding '%s'; 'rxefuzz repro' lists those it gives",
				 job->name, job->wanted);

	struct checks checks =
		checks_for(export.recipe.finding, job->scenario, export.recipe.report);
	auto_free struct check *list = checks.at;

	export.recipe.check = list;
	if (!job->runs && !*result->reason)
		SET_TEXT(result->reason, "no runs were asked for");

	/* Verifying takes a while, and may be interrupted. */
	int err = save(&export, error);

	if (err || *result->reason)
		return err;
	verify(&export, &checks);
	return save(&export, error);
}

json_t *export_result_json(const struct export_result *result)
{
	return json_pack("{s:b, s:i, s:i, s:o*}", "verified", result->verified, "runs",
			 result->runs, "hits", result->hits, "reason",
			 *result->reason ? json_plain(result->reason) : NULL);
}

void export_result_free(struct export_result *result)
{
	findings_free(&result->findings);
	program_outcome_free(&result->outcome);
}
