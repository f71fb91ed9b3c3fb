/* The passes that remove calls, from coarse to fine. */
#include "triage/minimize/search.h"

static bool *new_marks(const struct search *search)
{
	return xcalloc(search->minimizer->best.count, sizeof(bool));
}

static bool try_without(struct search *search, bool *gone)
{
	auto_scenario candidate = scenario_copy(&search->minimizer->best);

	scenario_remove_marked(&candidate, gone);
	return search_try(search, &candidate);
}

static bool try_only(struct search *search, const bool *kept)
{
	auto_free bool *gone = new_marks(search);

	for (size_t i = 0; i < search->minimizer->best.count; i++)
		gone[i] = !kept[i];
	return try_without(search, gone);
}

/* Marks the calls that create the objects which the marked calls use. */
static void mark_makers(const struct scenario *scenario, bool *marks)
{
	for (size_t i = scenario->count; i-- > 0;)
		for (size_t arg = 0; marks[i] && call_op(&scenario->calls[i])->args[arg].name;
		     arg++)
			if (call_handle(&scenario->calls[i], arg) != NO_HANDLE)
				marks[scenario->calls[i].args[arg]] = true;
}

/*
 * Marks the calls that use an object made by a marked call. Nearly every call uses a context or a
 * channel, so those count only with @of_containers.
 */
static void mark_users(const struct scenario *scenario, bool *marks, bool of_containers)
{
	for (size_t i = scenario->count; i-- > 0;) {
		for (size_t arg = 0; call_op(&scenario->calls[i])->args[arg].name; arg++) {
			int64_t maker = call_handle(&scenario->calls[i], arg);

			marks[i] |=
				maker != NO_HANDLE && marks[maker] &&
				(of_containers || !(call_op(&scenario->calls[maker])->makes->flags &
						    KIND_CONTAINER));
		}
	}
}

static bool mark_place(const struct scenario *scenario, const json_t *place, bool *marks)
{
	json_int_t line = json_integer_value(json_object_get(place, "line"));

	if (line < 1 || (size_t)line > scenario->count)
		return false;
	marks[line - 1] = true;
	return true;
}

/*
 * Marks the calls that the finding names; if it names none, the call that did not return and those
 * whose faults fired.
 */
static bool *find_suspects(const struct search *search)
{
	const struct minimizer *minimizer = search->minimizer;
	const struct scenario *best = &minimizer->best;
	const struct report *report = minimizer->verdict.report;
	const json_t *facts = minimizer_finding(minimizer)->facts;
	const json_t *first_leaked = json_array_get(json_object_get(facts, "leaked"), 0);
	bool *marks = new_marks(search);

	if (mark_place(best, json_object_get(first_leaked, "made_by"), marks) ||
	    mark_place(best, json_object_get(facts, "at"), marks))
		return marks;
	if (report->head.ending != ENDING_DONE && report->head.at_call != NO_CALL)
		marks[report->head.at_call] = true;
	for (size_t i = 0; i < best->count; i++)
		marks[i] |= !!report->calls[i].fired;
	return marks;
}

/*
 * Tries to keep only the suspects and their related calls, and widens that set until the finding
 * comes back.
 */
static void keep_related_calls(struct search *search)
{
	const struct scenario *best = &search->minimizer->best;
	auto_free bool *kept = find_suspects(search);

	if (!memchr(kept, true, best->count))
		return;
	for (int round = 0; round < 4; round++) {
		mark_users(best, kept, round == 0 || round > 1);
		mark_makers(best, kept);
		kept[0] |= !!(call_op(best->calls)->flags & OP_LEADS);
		if (try_only(search, kept))
			return;
		for (size_t i = 0; i < best->count; i++)
			kept[i] |= !!search->minimizer->verdict.report->calls[i].fired;
	}
}

/* Drops the calls that were skipped or not reached, and the faults that did not fire. */
static void drop_ineffective(struct search *search)
{
	const struct report *report = search->minimizer->verdict.report;
	auto_scenario candidate = scenario_copy(&search->minimizer->best);
	auto_free bool *gone = new_marks(search);

	for (size_t i = 0; i < candidate.count; i++) {
		const struct call_result *result = &report->calls[i];

		/*
		 * A call that never returned has no result, and may not have reported its faults.
		 */
		if ((int32_t)i == report->head.at_call)
			continue;
		gone[i] = result->status == CALL_SKIPPED || result->status == CALL_NOT_REACHED;
		for (size_t k = candidate.calls[i].fault_count; k-- > 0;)
			if (!(result->fired & BIT(k)))
				call_remove_fault(&candidate.calls[i], k);
	}
	scenario_remove_marked(&candidate, gone);
	search_try(search, &candidate);
}

void shrink_by_evidence(struct search *search)
{
	keep_related_calls(search);
	drop_ineffective(search);
}

/*
 * Tries to drop the last @size calls before @end that no suspect needs. Returns the index where
 * that chunk starts.
 */
static size_t drop_chunk(struct search *search, size_t end, size_t size)
{
	auto_free bool *spared = find_suspects(search);
	auto_free bool *gone = new_marks(search);

	mark_makers(&search->minimizer->best, spared);
	while (end && size) {
		end--;
		gone[end] = !spared[end];
		size -= gone[end];
	}
	try_without(search, gone);
	return end;
}

/*
 * The passes work backwards, because removing a call also removes the later calls that depend on
 * it, but never an earlier one.
 */
void shrink_by_chunks(struct search *search)
{
	const struct scenario *best = &search->minimizer->best;

	for (size_t size = best->count / 2; size > 2; size = MIN(size, best->count) / 2)
		for (size_t end = best->count; end && !search->stopped;)
			end = drop_chunk(search, end, size);
}

void shrink_by_single_calls(struct search *search)
{
	for (size_t i = search->minimizer->best.count; i-- > 0 && !search->stopped;) {
		auto_free bool *gone = new_marks(search);

		gone[i] = true;
		try_without(search, gone);
	}
}

static bool try_merging(struct search *search, size_t kept, size_t merged)
{
	auto_scenario candidate = scenario_copy(&search->minimizer->best);
	bool is_used = false;

	for (size_t i = merged + 1; i < candidate.count; i++) {
		for (size_t arg = 0; call_op(&candidate.calls[i])->args[arg].name; arg++) {
			if (call_handle(&candidate.calls[i], arg) == (int64_t)merged) {
				candidate.calls[i].args[arg] = (int64_t)kept;
				is_used = true;
			}
		}
	}
	scenario_remove(&candidate, merged, 1);
	return is_used && search_try(search, &candidate);
}

static bool is_ever_released(const struct scenario *scenario, size_t maker)
{
	for (size_t i = maker + 1; i < scenario->count; i++)
		if (call_ends(&scenario->calls[i]) == (int64_t)maker)
			return true;
	return false;
}

void shrink_by_merging(struct search *search)
{
	const struct scenario *best = &search->minimizer->best;

	for (size_t i = best->count; i-- > 0 && !search->stopped;) {
		size_t twin = i;

		while (twin && best->calls[twin - 1].op != best->calls[i].op)
			twin--;
		if (twin && !is_ever_released(best, twin - 1))
			try_merging(search, twin - 1, i);
	}
}
