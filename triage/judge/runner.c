#include "triage/judge/runner.h"

#include <errno.h>

#include "scenario/value.h"

void verdict_reset(struct verdict *verdict, const struct scenario *scenario)
{
	findings_free(&verdict->findings);
	text_clear(&verdict->log);
	*verdict = (struct verdict){
		.report = verdict->report ?: xcalloc(1, sizeof(*verdict->report)),
		.log = verdict->log,
	};
	report_reset(verdict->report, scenario->count);
}

void verdict_free(struct verdict *verdict)
{
	findings_free(&verdict->findings);
	text_free(&verdict->log);
	free(verdict->report);
	*verdict = (struct verdict){ 0 };
}

bool verdict_blames_kernel(const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->findings.count; i++)
		if (streq(verdict->findings.at[i].blame, "kernel"))
			return true;
	return false;
}

json_t *result_calls_json(const struct scenario *scenario, const struct report *report)
{
	json_t *calls = json_array();

	for (size_t i = 0; i < scenario->count; i++) {
		const struct call *call = &scenario->calls[i];
		const struct call_result *result = &report->calls[i];
		const struct constant *told = constant_by_value(call_op(call)->told, result->told);
		auto_text came = { 0 };

		if (told && (result->status == CALL_OK || result->error == ENOMSG))
			constant_print(&came, told);
		json_array_append_new(
			calls, json_pack("{s:i, s:s, s:s, s:b, s:s*}", "line", call->line, "op",
					 call_op(call)->name, "result", call_result_name(result),
					 "fault_fired", result->fired, "came", came.data));
	}
	return calls;
}

static bool was_refused(const struct verdict *verdict)
{
	return *verdict->untested && verdict->guest_fate == GUEST_ALIVE &&
	       verdict->report->head.ending == ENDING_NONE;
}

static void count_hits(struct verdict *all, const struct verdict *more)
{
	size_t before = all->findings.count;

	for (size_t i = 0; i < more->findings.count; i++) {
		struct finding *earlier = findings_find(&all->findings, more->findings.at[i].id);

		if (earlier)
			earlier->hits++;
		else
			findings_add_copy(&all->findings, &more->findings.at[i]);
	}
	if (all->findings.count > before)
		text_puts(&all->log, text_str(&more->log));
}

void verdict_add_run(struct verdict *all, struct verdict *latest)
{
	bool was_made = !was_refused(latest);
	bool proves_nothing = *latest->untested && !latest->findings.count;
	unsigned int runs = all->runs + was_made;
	unsigned int untested_runs = all->untested_runs + (was_made && proves_nothing);
	bool is_untested = 2 * untested_runs >= runs;

	if (all->findings.count) {
		count_hits(all, latest);
	} else if (latest->findings.count || proves_nothing == is_untested) {
		struct verdict former = *all;

		*all = *latest;
		*latest = former;
	}
	all->runs = runs;
	all->untested_runs = untested_runs;
	for (size_t i = 0; i < all->findings.count; i++)
		all->findings.at[i].runs = runs;
}

int runner_add_run(struct runner *runner, const struct scenario *scenario, unsigned int flags,
		   struct verdict *all, struct error *error)
{
	auto_verdict latest = { 0 };
	int err = runner->run(runner, scenario, flags, &latest, error);

	if (!err)
		verdict_add_run(all, &latest);
	return err;
}

int runner_repeat(struct runner *runner, const struct scenario *scenario, unsigned int flags,
		  unsigned int runs, struct verdict *verdict, struct error *error)
{
	int err = 0;

	verdict_reset(verdict, scenario);
	for (unsigned int run = 0; !err && run < runs && verdict->runs == run; run++) {
		err = runner_add_run(runner, scenario, flags, verdict, error);
		flags &= ~(unsigned int)RUN_NEW_GUEST;
	}
	return err;
}
