#include "triage/sweep/sweep.h"

#include <errno.h>
#include <inttypes.h>

#include "base/hash.h"
#include "triage/judge/confirm.h"

#define MOST_CONFIRMATIONS 3
/* Of a site in a loop: the first round has nothing to undo, and the later ones are alike. */
#define DISTINCT_ROUNDS 2

/* The sweep of one input. */
struct pass {
	/* First, so that a pointer to it is one to the pass. */
	struct runner counted;
	struct sweep *sweep;
	const char *input;
	const struct scenario *scenario;
	/* Of the input as it is. */
	struct verdict plain;
	struct verdict latest;
	struct error *error;
};

static int run(struct runner *counted, const struct scenario *scenario, unsigned int flags,
	       struct verdict *verdict, struct error *error)
{
	struct sweep *sweep = ((struct pass *)counted)->sweep;

	sweep->iterations++;
	return sweep->runner->run(sweep->runner, scenario, flags, verdict, error);
}

static bool is_worth_confirming(const struct sweep *sweep, const struct finding *finding)
{
	const struct finding *doubted = findings_find(&sweep->unconfirmed, finding->id);

	return !findings_find(&sweep->findings, finding->id) &&
	       (!doubted || doubted->runs < MOST_CONFIRMATIONS);
}

static void note_doubt(struct sweep *sweep, const struct finding *finding)
{
	struct finding *doubted = findings_find(&sweep->unconfirmed, finding->id);

	if (doubted)
		doubted->runs++;
	else
		findings_add_copy(&sweep->unconfirmed, finding)->runs = 1;
}

/* Gives every "line" in @json the number that its call has in @printed. */
static void renumber(json_t *json, const struct scenario *scenario, const struct scenario *printed)
{
	json_t *line = json_object_get(json, "line"), *member;
	const char *key;
	size_t i;

	for (i = 0; line && i < scenario->count; i++) {
		if (scenario->calls[i].line == json_integer_value(line)) {
			json_integer_set(line, printed->calls[i].line);
			break;
		}
	}
	json_object_foreach(json, key, member)
		renumber(member, scenario, printed);
	json_array_foreach(json, i, member)
		renumber(member, scenario, printed);
}

static int keep(struct pass *pass, const struct finding *finding, const struct scenario *scenario,
		const struct verdict *verdict)
{
	struct sweep *sweep = pass->sweep;
	bool confirmed = finding_is_confirmed(finding);
	auto_scenario printed = scenario_copy(scenario);
	json_auto_t *facts = json_deep_copy(finding->facts);
	struct finding stored = *finding;

	if (confirmed)
		json_object_set_new(findings_add_copy(&sweep->findings, finding)->facts, "input",
				    json_plain(pass->input));
	else
		note_doubt(sweep, finding);
	scenario_number_lines(&printed);
	renumber(facts, scenario, &printed);
	stored.facts = facts;
	return sweep->record(sweep, &stored, confirmed, &printed, text_str(&verdict->log),
			     pass->error);
}

static int settle(struct pass *pass, const struct finding *candidate,
		  const struct scenario *scenario, const struct verdict *first)
{
	auto_verdict again = { 0 };
	int err = confirm(&pass->counted, scenario, candidate->id, &again, pass->error);

	if (!err && !findings_find(&again.findings, candidate->id))
		err = keep(pass, candidate, scenario, first);
	/* With more patience a bug can show under another name. */
	for (size_t i = 0; !err && i < again.findings.count; i++) {
		const struct finding *finding = &again.findings.at[i];

		if (!findings_find(&pass->sweep->findings, finding->id))
			err = keep(pass, finding, scenario, &again);
	}
	return err;
}

static int settle_all(struct pass *pass, const struct scenario *scenario,
		      const struct verdict *first)
{
	int err = 0;

	for (size_t i = 0; !err && i < first->findings.count; i++)
		if (is_worth_confirming(pass->sweep, &first->findings.at[i]))
			err = settle(pass, &first->findings.at[i], scenario, first);
	return err;
}

/* After a fault most of what later calls wait for never comes, so they wait only until idle. */
static struct scenario with_fault(const struct scenario *input, const struct fault_point *point,
				  bool sticky)
{
	struct scenario scenario = scenario_copy(input);
	struct call *call = &scenario.calls[point->call];

	call->faults[call->fault_count++] = (struct fault){
		.kind = point->kind,
		.target = point->nth,
		.sticky = sticky,
		/* A second try can hide what the first left behind, so one run goes without. */
		.retry = !sticky,
		.error = fault_types[point->kind].takes_errno ?
				 (uint16_t)fault_errnos(point->function)[0] :
				 0,
	};
	for (size_t i = (size_t)point->call + (point->kind != FAULT_KWORK); i < scenario.count;
	     i++) {
		const struct arg *args = call_op(&scenario.calls[i])->args;

		for (size_t k = 0; args[k].name; k++)
			if (args[k].is_wait)
				scenario.calls[i].args[k] = 0;
	}
	return scenario;
}

static void name_finding(const struct pass *pass, struct sweep_outcome *outcome)
{
	const struct findings *found = &pass->latest.findings;

	for (size_t i = 0; i < found->count; i++) {
		bool confirmed = findings_find(&pass->sweep->findings, found->at[i].id);

		if (findings_find(&pass->plain.findings, found->at[i].id))
			continue;
		SET_TEXT(outcome->finding, "%s", found->at[i].id);
		outcome->unconfirmed = !confirmed;
		if (confirmed)
			return;
	}
}

static int try_fault(struct pass *pass, struct sweep_row *row, bool sticky)
{
	auto_scenario scenario = with_fault(pass->scenario, &row->point, sticky);
	unsigned int fault = pass->scenario->calls[row->point.call].fault_count;
	struct sweep_outcome *outcome = sticky ? &row->sticky : &row->once;
	int err = run(&pass->counted, &scenario, RUN_QUICK, &pass->latest, pass->error);

	if (err)
		return err;

	const struct report *report = pass->latest.report;

	outcome->result = report->calls[row->point.call];
	outcome->fired = outcome->result.fired & BIT(fault);
	for (size_t i = 0; !sticky && i < report->head.fired_count; i++)
		if (report->fired[i].point.call == row->point.call &&
		    report->fired[i].fault == fault)
			row->site = site_of_fault(&report->fired[i]);
	err = settle_all(pass, &scenario, &pass->latest);
	name_finding(pass, outcome);
	return err;
}

/* Whether the sticky run would be the one that has just been made. */
static bool sticky_is_the_same(const struct pass *pass, const struct sweep_row *row)
{
	const struct call *call = &pass->scenario->calls[row->point.call];
	const struct op *op = call_op(call);
	const struct report *report = pass->latest.report;
	bool can_be_retried = op->makes || op->detaches || call_ends(call) != NO_HANDLE;

	if (!row->once.fired || pass->latest.findings.count ||
	    (can_be_retried && row->once.result.status != CALL_OK))
		return false;
	for (size_t i = 0; i < report->head.point_count; i++) {
		const struct fault_point *later = &report->points[i];

		if (later->call == row->point.call && later->kind == row->point.kind &&
		    later->nth > row->point.nth)
			return false;
	}
	return true;
}

static int sweep_point(struct pass *pass, const struct fault_point *point)
{
	const struct call *call = &pass->scenario->calls[point->call];
	struct sweep_row *row = APPEND(pass->sweep->rows, pass->sweep->row_count);

	*row = (struct sweep_row){
		.input = pass->input, .line = call->line, .op = call->op, .point = *point
	};
	SET_TEXT(row->site.text, "%s", point->function);

	int err = try_fault(pass, row, false);

	if (err || !sticky_is_the_same(pass, row))
		return err ?: try_fault(pass, row, true);
	row->sticky = row->once;
	return 0;
}

static bool is_kernels(enum fault_kind kind)
{
	return kind == FAULT_KALLOC || kind == FAULT_KWORK;
}

/* The input's own faults stay, so that a sweep can land in the clean-up after them. */
static bool can_fail(const struct pass *pass, const struct fault_point *point)
{
	const struct call *call = &pass->scenario->calls[point->call];

	if (!(pass->sweep->kinds & BIT(point->kind)) || (call_op(call)->flags & OP_NO_FAULTS) ||
	    call->fault_count == MAX_FAULTS || !point->nth || point->nth > MAX_FAULT_POINT)
		return false;
	for (const struct fault *own = call->faults; own < call->faults + call->fault_count; own++)
		if (own->kind == point->kind &&
		    (is_kernels(own->kind) || own->target == point->nth ||
		     (own->sticky && own->target < point->nth)))
			return false;
	return true;
}

/* Counts a sighting of @key in the object @counts, and returns how many came before. */
static json_int_t count_sighting(json_t *counts, uint64_t key)
{
	char name[17];

	SET_TEXT(name, "%" PRIx64, key);

	json_int_t before = json_integer_value(json_object_get(counts, name));

	json_object_set_new(counts, name, json_integer(before + 1));
	return before;
}

static bool is_repeated(const struct pass *pass, const struct fault_point *point, json_t *rounds)
{
	const struct call *call = &pass->scenario->calls[point->call];
	const struct arg *args = call_op(call)->args;
	uint64_t site = hash_number(point->site, point->kind);
	json_int_t round = count_sighting(rounds, hash_number(site, point->call));
	uint64_t key = hash_number(site, (uint64_t)MIN(round, DISTINCT_ROUNDS - 1));

	key = hash_number(key, pass->plain.report->calls[point->call].state);
	/* The kernel's sites are only numbered, and the choices decide which path a number is on.
	 */
	for (size_t i = 0; is_kernels(point->kind) && args[i].name; i++)
		if (args[i].type == ARG_CHOICE || args[i].type == ARG_FLAGS)
			key = hash_number(key, (uint64_t)call->args[i]);
	return count_sighting(pass->sweep->swept_sites, key);
}

static size_t choose_points(struct pass *pass, struct fault_point *chosen)
{
	const struct report *report = pass->plain.report;
	json_auto_t *rounds = json_object();
	size_t count = 0;

	for (size_t i = 0; i < report->head.point_count; i++) {
		if (!can_fail(pass, &report->points[i]))
			continue;
		pass->sweep->fault_points++;
		if (pass->sweep->unique && is_repeated(pass, &report->points[i], rounds))
			pass->sweep->repeated++;
		else
			chosen[count++] = report->points[i];
	}
	return count;
}

static void note_untested(struct pass *pass, const char *reason)
{
	if (*reason && !*pass->sweep->untested)
		SET_TEXT(pass->sweep->untested, "%s: %s", pass->input, reason);
}

static int sweep_points(struct pass *pass)
{
	struct sweep *sweep = pass->sweep;
	auto_free struct fault_point *points =
		xcalloc(pass->plain.report->head.point_count, sizeof(*points));
	size_t count = choose_points(pass, points), fired = 0;

	for (size_t i = 0; i < count; i++) {
		sweep->stopped = !sweep->proceed(sweep, pass->input, i, count);
		if (sweep->stopped)
			return 0;

		int err = sweep_point(pass, &points[i]);

		if (err)
			return err;
		fired += sweep->rows[sweep->row_count - 1].once.fired;
	}
	/* What --unique leaves of an input may be only points that depend on timing. */
	if (count && !fired && !sweep->unique)
		note_untested(pass, "none of its faults fired");
	if (pass->plain.report->head.point_count == MOST_POINTS_REPORTED)
		note_untested(pass, "it has more fault points than can be counted; split it");
	return 0;
}

int sweep_scenario(struct sweep *sweep, const char *input, const struct scenario *scenario,
		   struct error *error)
{
	struct pass pass = { .counted = { run },
			     .sweep = sweep,
			     .input = input,
			     .scenario = scenario,
			     .error = error };

	sweep->swept_sites = sweep->swept_sites ?: json_object();
	sweep->stopped = sweep->stopped || !sweep->proceed(sweep, input, 0, 0);
	if (sweep->stopped)
		return 0;

	int err = run(&pass.counted, scenario, 0, &pass.plain, error);

	note_untested(&pass, pass.plain.untested);
	err = err ?: settle_all(&pass, scenario, &pass.plain) ?: sweep_points(&pass);
	verdict_free(&pass.plain);
	verdict_free(&pass.latest);
	return err;
}

void sweep_free(struct sweep *sweep)
{
	findings_free(&sweep->findings);
	findings_free(&sweep->unconfirmed);
	json_decref(sweep->swept_sites);
	free(sweep->rows);
}
