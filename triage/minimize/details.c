/* The passes that simplify the calls that must stay: their faults, then their arguments. */
#include "triage/minimize/search.h"

static struct call best_call(const struct search *search, size_t index)
{
	return search->minimizer->best.calls[index];
}

static bool try_call(struct search *search, size_t index, const struct call *call)
{
	auto_scenario candidate = scenario_copy(&search->minimizer->best);

	candidate.calls[index] = *call;
	return search_try(search, &candidate);
}

static void shrink_fault(struct search *search, size_t index, size_t which)
{
	struct call call = best_call(search, index);

	call_remove_fault(&call, which);
	if (try_call(search, index, &call))
		return;
	call = best_call(search, index);
	call.faults[which].retry = false;
	try_call(search, index, &call);
	call = best_call(search, index);
	call.faults[which].sticky = false;
	try_call(search, index, &call);
}

void shrink_faults(struct search *search)
{
	for (size_t i = 0; i < search->minimizer->best.count && !search->stopped; i++)
		for (size_t k = best_call(search, i).fault_count; k-- > 0;)
			shrink_fault(search, i, k);
}

/* Timeouts stay for now, or each trial that misses would wait for them. */
static void reset_argument(struct call *call, size_t arg)
{
	const struct arg *row = &call_op(call)->args[arg];

	if (row->is_wait)
		return;
	if (row->type != ARG_HANDLE)
		call->args[arg] = row->initial;
	else if (row->optional)
		call->args[arg] = NO_HANDLE;
}

static void reset_numbers(struct call *call)
{
	for (size_t arg = 0; call_op(call)->args[arg].name; arg++)
		if (call_op(call)->args[arg].type != ARG_HANDLE)
			reset_argument(call, arg);
}

static bool try_value(struct search *search, size_t index, size_t arg, int64_t value)
{
	struct call call = best_call(search, index);

	call.args[arg] = value;
	return try_call(search, index, &call);
}

/* Keeps the first digit, so 70123 becomes 70000 or else 80000. */
static void round_number(struct search *search, size_t index, size_t arg, const struct arg *row)
{
	int64_t value = best_call(search, index).args[arg], unit = 1;

	while (value / unit >= 10)
		unit *= 10;
	/* A power of two is round already. */
	if (unit < 100 || value % unit == 0 || !(value & (value - 1)))
		return;

	int64_t below = value - value % unit, above = below + unit;
	bool is_bounded = row->type == ARG_RANGE;

	if ((!is_bounded || below >= row->least) && try_value(search, index, arg, below))
		return;
	if (above <= (is_bounded ? row->most : INT32_MAX))
		try_value(search, index, arg, above);
}

static void shrink_argument(struct search *search, size_t index, size_t arg)
{
	struct call call = best_call(search, index);
	const struct arg *row = &call_op(&call)->args[arg];
	int64_t value = call.args[arg];

	reset_argument(&call, arg);
	if (call.args[arg] == value || try_call(search, index, &call))
		return;
	if (row->type == ARG_INT || row->type == ARG_RANGE)
		round_number(search, index, arg, row);
	for (size_t i = 0; row->type == ARG_FLAGS && row->constants[i].name; i++)
		try_value(search, index, arg,
			  best_call(search, index).args[arg] & ~row->constants[i].value);
}

void shrink_arguments(struct search *search)
{
	auto_scenario plain = scenario_copy(&search->minimizer->best);

	for (size_t i = 0; i < plain.count; i++)
		reset_numbers(&plain.calls[i]);
	search_try(search, &plain);
	for (size_t i = 0; i < plain.count && !search->stopped; i++) {
		try_call(search, i, &plain.calls[i]);
		for (size_t arg = 0; call_op(&plain.calls[i])->args[arg].name; arg++)
			shrink_argument(search, i, arg);
	}
}

/* A call that ran out of time, or never returned, would only wait longer. */
static struct call with_usual_wait(const struct search *search, size_t index)
{
	const struct report *report = search->minimizer->verdict.report;
	struct call call = best_call(search, index);
	const struct arg *args = call_op(&call)->args;

	for (size_t arg = 0; args[arg].name; arg++)
		if (args[arg].is_wait && report->calls[index].status != CALL_TIMEOUT &&
		    report->head.at_call != (int32_t)index)
			call.args[arg] = args[arg].initial;
	return call;
}

void restore_waits(struct search *search)
{
	auto_scenario usual = scenario_copy(&search->minimizer->best);

	for (size_t i = 0; i < usual.count; i++)
		usual.calls[i] = with_usual_wait(search, i);
	search_try(search, &usual);
	for (size_t i = 0; i < usual.count; i++)
		try_call(search, i, &usual.calls[i]);
}
