#include "scenario/join.h"

bool scenario_call_releases(const struct scenario *scenario, size_t index, size_t maker)
{
	const struct call *call = &scenario->calls[index], *made = &scenario->calls[maker];

	if (call_op(made)->flags & OP_ATTACHES)
		return call_op(call)->detaches == call_op(made)->makes &&
		       call->args[0] == made->args[0];
	return call_ends(call) == (int64_t)maker;
}

static bool is_held(const struct scenario *scenario, size_t maker)
{
	for (size_t i = maker + 1; i < scenario->count; i++)
		if (scenario_call_releases(scenario, i, maker))
			return false;
	return true;
}

/* The latest first, so that each object goes before those that it was made from. */
static struct scenario list_releases(const struct scenario *scenario)
{
	struct scenario releases = { 0 };
	struct call release;

	for (size_t i = scenario->count; i-- > 0;)
		if (scenario_release_call(scenario, i, &release) && is_held(scenario, i))
			*APPEND(releases.calls, releases.count) = release;
	return releases;
}

bool scenario_join(struct scenario *joined, const struct scenario *next)
{
	auto_scenario releases = list_releases(joined);

	if (joined->count + releases.count + next->count > MAX_CALLS)
		return false;
	for (size_t i = 0; i < releases.count; i++)
		scenario_insert(joined, joined->count, &releases.calls[i]);
	if (next->count)
		scenario_splice(joined, joined->count, next);
	scenario_number_lines(joined);
	return true;
}
