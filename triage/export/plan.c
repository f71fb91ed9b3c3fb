#include "triage/export/plan.h"

#include <errno.h>

static bool is_retried(const struct call *call, const struct call_result *result)
{
	const struct op *op = call_op(call);

	if (result->status == CALL_OK ||
	    (op->flags & (OP_MAY_NOT_MAKE | OP_ALWAYS_RELEASES | OP_CONSUMES)) ||
	    !(op->makes || op->detaches || op_released_arg(op) >= 0))
		return false;
	for (unsigned int i = 0; i < call->fault_count; i++)
		if (call->faults[i].retry && (result->fired & BIT(i)))
			return true;
	return false;
}

/* False if the run ended in it, or if it showed the bug. */
static bool add_own_line(struct plan *plan, size_t index)
{
	const struct call *call = &plan->scenario->calls[index];
	const struct call_result *result = &plan->report->calls[index];
	bool returned = result->status != CALL_NOT_REACHED;

	if (result->status == CALL_SKIPPED)
		return true;
	if (!returned && (int32_t)index > plan->report->head.at_call &&
	    plan->report->head.at_op != NO_CALL && !plan->report->head.release_count)
		return false;

	struct planned_call *planned = APPEND(plan->calls, plan->count);

	*planned = (struct planned_call){
		.call = *call,
		.index = index,
		.is_own_line = true,
		.outcome = !returned		     ? OUTCOME_OPEN :
			   result->status == CALL_OK ? OUTCOME_OK :
						       OUTCOME_FAILED,
		.breach = result->breach,
		.is_retried = is_retried(call, result),
	};
	for (size_t i = call->fault_count; returned && i-- > 0;)
		if (!(result->fired & BIT(i)))
			call_remove_fault(&planned->call, i);
	return result->breach != BREACH_RELEASED_IN_USE;
}

static void add_release(struct plan *plan, size_t maker)
{
	struct call release;

	if (scenario_release_call(plan->scenario, maker, &release))
		*APPEND(plan->calls, plan->count) =
			(struct planned_call){ release, maker, .outcome = OUTCOME_OPEN };
}

/* Whether what call @handle made is tied to a call that is marked in @ended. */
static bool is_tied(const struct scenario *scenario, const bool *ended, size_t handle,
		    bool to_users)
{
	for (size_t i = 0; i < scenario->count; i++)
		if (ended[i] && (i == handle || (to_users ? scenario_depends(scenario, i, handle) :
							    scenario_depends(scenario, handle, i))))
			return true;
	return false;
}

/* What the bug kept the executor from releasing must be released once the bug is gone. */
static void add_refused_releases(struct plan *plan, bool keeps_containers)
{
	const struct scenario *scenario = plan->scenario;
	auto_free bool *ended = xcalloc(scenario->count, sizeof(*ended));
	auto_free bool *forgotten = xcalloc(scenario->count, sizeof(*forgotten));
	struct call release;

	for (const struct planned_call *at = plan->calls; at < plan->calls + plan->count; at++) {
		int64_t handle = call_ends(&at->call);

		if (handle != NO_HANDLE && (at->outcome != OUTCOME_FAILED || at->is_retried))
			(call_op(&at->call)->flags & OP_FORGETS ? forgotten : ended)[handle] = true;
	}
	for (size_t i = scenario->count; i-- > 0;)
		if (plan->report->calls[i].status == CALL_OK && !ended[i] &&
		    scenario_release_call(scenario, i, &release) &&
		    (call_op(&release)->in_use == IN_USE_REFUSED ||
		     (!keeps_containers &&
		      (call_op(&scenario->calls[i])->makes->flags & KIND_CONTEXT))) &&
		    !is_tied(scenario, ended, i, false) && !is_tied(scenario, forgotten, i, true))
			add_release(plan, i);
}

static void add_releases(struct plan *plan, bool keeps_containers)
{
	const struct report *report = plan->report;

	for (size_t i = 0; i < report->head.release_count; i++) {
		const struct kind *kind =
			call_op(&plan->scenario->calls[report->releases[i]])->makes;

		if (kind && !(keeps_containers && (kind->flags & KIND_CONTAINER)))
			add_release(plan, report->releases[i]);
	}
	if (report->head.ending == ENDING_DONE && report->head.leak_count &&
	    !(scenario_flags(plan->scenario) & OP_REVOKES))
		add_refused_releases(plan, keeps_containers);
}

/* A guest's report is not trusted to use only objects that were made. */
static void drop_impossible_calls(struct plan *plan)
{
	auto_free bool *is_made = xcalloc(plan->scenario->count, sizeof(*is_made));
	size_t kept = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const struct planned_call *planned = &plan->calls[i];
		const struct call *call = &planned->call;
		bool is_possible = true;

		for (size_t arg = 0; call_op(call)->args[arg].name; arg++)
			is_possible &=
				call_handle(call, arg) == NO_HANDLE || is_made[call->args[arg]];
		if (!is_possible)
			continue;
		is_made[planned->index] |= planned->is_own_line && op_gives_handle(call_op(call));
		plan->calls[kept++] = *planned;
	}
	plan->count = kept;
}

struct plan plan_make(const struct scenario *scenario, const struct report *report,
		      bool keeps_containers)
{
	struct plan plan = {
		.scenario = scenario,
		.report = report,
		.last_use = xcalloc(scenario->count, sizeof(*plan.last_use)),
	};
	size_t index = 0;

	while (index < scenario->count && add_own_line(&plan, index))
		index++;
	if (index == scenario->count)
		add_releases(&plan, keeps_containers);
	drop_impossible_calls(&plan);
	for (size_t i = 0; i < plan.count; i++) {
		const struct call *call = &plan.calls[i].call;

		for (size_t arg = 0; call_op(call)->args[arg].name; arg++)
			if (call_handle(call, arg) != NO_HANDLE &&
			    !(call_op(call)->flags & OP_FORGETS))
				plan.last_use[call->args[arg]] = i;
	}
	return plan;
}

void plan_free(struct plan *plan)
{
	free(plan->calls);
	free(plan->last_use);
}

static bool has_counted_fault(const struct call *call)
{
	for (size_t i = 0; i < call->fault_count; i++)
		if (!fault_types[call->faults[i].kind].targets &&
		    call->faults[i].kind != FAULT_KWORK)
			return true;
	return false;
}

static struct call_result guess_result(const struct call *call, const bool *held)
{
	bool fails = has_counted_fault(call);

	for (size_t arg = 0; call_op(call)->args[arg].name; arg++)
		if (call_handle(call, arg) != NO_HANDLE && !held[call->args[arg]])
			return (struct call_result){ .status = CALL_SKIPPED };
	return (struct call_result){ .status = fails ? CALL_FAILED : CALL_OK,
				     .error = fails ? ENOMEM : 0,
				     .fired = (uint8_t)(BIT(call->fault_count) - 1) };
}

void plan_guess_report(const struct scenario *scenario, struct report *report)
{
	auto_free bool *held = xcalloc(scenario->count, sizeof(*held));
	auto_free bool *forgotten = xcalloc(scenario->count, sizeof(*forgotten));

	report_reset(report, scenario->count);
	for (size_t i = 0; i < scenario->count; i++) {
		const struct call *call = &scenario->calls[i];
		const struct op *op = call_op(call);

		report->calls[i] = guess_result(call, held);
		if (report->calls[i].status != CALL_OK && !is_retried(call, &report->calls[i]))
			continue;
		held[i] = op->makes && (call->name[0] || !(op->flags & OP_MAY_NOT_MAKE));
		if (call_ends(call) != NO_HANDLE) {
			held[call_ends(call)] = false;
			forgotten[call_ends(call)] = op->flags & OP_FORGETS;
		}
		for (size_t k = 0; op->detaches && k < i; k++)
			held[k] &= call_op(&scenario->calls[k])->makes != op->detaches ||
				   scenario->calls[k].args[0] != call->args[0];
	}
	for (size_t i = scenario->count; i-- > 0;) {
		const struct call *call = &scenario->calls[i];

		if (held[i] && !is_tied(scenario, forgotten, i, true) &&
		    guess_result(call, held).status != CALL_SKIPPED)
			report->releases[report->head.release_count++] = (uint16_t)i;
	}
}
