#include "triage/export/transcript.h"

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

/* A program counts a call's points from its start, whatever function they are in. */
static void number_faults(const struct report *report, struct transcript_entry *entry)
{
	for (size_t i = 0; i < report->head.fired_count; i++)
		if (report->fired[i].point.call == entry->index) {
			entry->call.faults[report->fired[i].fault].target =
				report->fired[i].point.nth;
			entry->call.faults[report->fired[i].fault].site[0] = '\0';
		}
}

/* False if the run ended in this call, or the call showed the bug. */
static bool add_own_line(struct transcript *transcript, size_t index)
{
	const struct call *call = &transcript->scenario->calls[index];
	const struct call_result *result = &transcript->report->calls[index];
	bool returned = result->status != CALL_NOT_REACHED;

	if (result->status == CALL_SKIPPED)
		return true;
	if (!returned && (int32_t)index > transcript->report->head.at_call &&
	    transcript->report->head.at_op != NO_CALL && !transcript->report->head.release_count)
		return false;

	struct transcript_entry *entry = APPEND(transcript->calls, transcript->count);

	*entry = (struct transcript_entry){
		.call = *call,
		.index = index,
		.is_own_line = true,
		.outcome = !returned		     ? OUTCOME_OPEN :
			   result->status == CALL_OK ? OUTCOME_OK :
						       OUTCOME_FAILED,
		.breach = result->breach,
		.is_retried = is_retried(call, result),
	};
	number_faults(transcript->report, entry);
	for (size_t i = call->fault_count; returned && i-- > 0;)
		if (!(result->fired & BIT(i)))
			call_remove_fault(&entry->call, i);
	return result->breach != BREACH_RELEASED_IN_USE;
}

static void add_release(struct transcript *transcript, size_t maker)
{
	struct call release;

	if (scenario_release_call(transcript->scenario, maker, &release))
		*APPEND(transcript->calls, transcript->count) =
			(struct transcript_entry){ release, maker, .outcome = OUTCOME_OPEN };
}

/* Whether the object of call @handle belongs to a call that is marked in @ended. */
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
static void add_refused_releases(struct transcript *transcript, bool keeps_containers)
{
	const struct scenario *scenario = transcript->scenario;
	auto_free bool *ended = xcalloc(scenario->count, sizeof(*ended));
	auto_free bool *forgotten = xcalloc(scenario->count, sizeof(*forgotten));
	struct call release;

	for (const struct transcript_entry *at = transcript->calls;
	     at < transcript->calls + transcript->count; at++) {
		int64_t handle = call_ends(&at->call);

		if (handle != NO_HANDLE && (at->outcome != OUTCOME_FAILED || at->is_retried))
			(call_op(&at->call)->flags & OP_FORGETS ? forgotten : ended)[handle] = true;
	}
	for (size_t i = scenario->count; i-- > 0;)
		if (transcript->report->calls[i].status == CALL_OK && !ended[i] &&
		    scenario_release_call(scenario, i, &release) &&
		    (call_op(&release)->in_use == IN_USE_REFUSED ||
		     (!keeps_containers &&
		      (call_op(&scenario->calls[i])->makes->flags & KIND_CONTEXT))) &&
		    !is_tied(scenario, ended, i, false) && !is_tied(scenario, forgotten, i, true))
			add_release(transcript, i);
}

static void add_releases(struct transcript *transcript, bool keeps_containers)
{
	const struct report *report = transcript->report;

	for (size_t i = 0; i < report->head.release_count; i++) {
		const struct kind *kind =
			call_op(&transcript->scenario->calls[report->releases[i]])->makes;

		if (kind && !(keeps_containers && (kind->flags & KIND_CONTAINER)))
			add_release(transcript, report->releases[i]);
	}
	if (report->head.ending == ENDING_DONE && report->head.leak_count &&
	    !(scenario_flags(transcript->scenario) & OP_REVOKES))
		add_refused_releases(transcript, keeps_containers);
}

/* A guest's report is not trusted to use only objects that were made. */
static void drop_impossible_calls(struct transcript *transcript)
{
	auto_free bool *is_made = xcalloc(transcript->scenario->count, sizeof(*is_made));
	size_t kept = 0;

	for (size_t i = 0; i < transcript->count; i++) {
		const struct transcript_entry *entry = &transcript->calls[i];
		const struct call *call = &entry->call;
		bool is_possible = true;

		for (size_t arg = 0; call_op(call)->args[arg].name; arg++)
			is_possible &=
				call_handle(call, arg) == NO_HANDLE || is_made[call->args[arg]];
		if (!is_possible)
			continue;
		is_made[entry->index] |= entry->is_own_line && op_gives_handle(call_op(call));
		transcript->calls[kept++] = *entry;
	}
	transcript->count = kept;
}

struct transcript transcript_make(const struct scenario *scenario, const struct report *report,
				  bool keeps_containers)
{
	struct transcript transcript = {
		.scenario = scenario,
		.report = report,
		.last_use = xcalloc(scenario->count, sizeof(*transcript.last_use)),
	};
	size_t index = 0;

	while (index < scenario->count && add_own_line(&transcript, index))
		index++;
	if (index == scenario->count)
		add_releases(&transcript, keeps_containers);
	drop_impossible_calls(&transcript);
	for (size_t i = 0; i < transcript.count; i++) {
		const struct call *call = &transcript.calls[i].call;

		for (size_t arg = 0; call_op(call)->args[arg].name; arg++)
			if (call_handle(call, arg) != NO_HANDLE &&
			    !(call_op(call)->flags & OP_FORGETS))
				transcript.last_use[call->args[arg]] = i;
	}
	return transcript;
}

void transcript_free(struct transcript *transcript)
{
	free(transcript->calls);
	free(transcript->last_use);
}

static bool has_counted_fault(const struct call *call)
{
	for (size_t i = 0; i < call->fault_count; i++)
		if (!fault_types[call->faults[i].kind].targets &&
		    !fault_types[call->faults[i].kind].stops && call->faults[i].kind != FAULT_KWORK)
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

void transcript_guess_report(const struct scenario *scenario, struct report *report)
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
