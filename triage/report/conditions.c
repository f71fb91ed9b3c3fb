#include "triage/report/conditions.h"

#include "scenario/capability.h"
#include "scenario/join.h"
#include "scenario/parse.h"

static struct scenario scenario_of(const struct report_case *file)
{
	struct scenario scenario = { 0 };
	struct error ignored;

	if (scenario_parse("", text_str(&file->scenario), file->scenario.length, &scenario,
			   &ignored))
		scenario_free(&scenario);
	return scenario;
}

static const struct call *find_privileged(const struct scenario *scenario)
{
	for (const struct call *call = scenario->calls;
	     call && call < scenario->calls + scenario->count; call++)
		if ((call_op(call)->flags & (OP_DISTURBS | OP_REVOKES)) ||
		    (call_op(call)->requires & CAN_CHANGE_LINKS))
			return call;
	return NULL;
}

bool case_needs_root(const struct report_case *file)
{
	auto_scenario scenario = scenario_of(file);

	return find_privileged(&scenario);
}

static bool is_released_before(const struct scenario *scenario, size_t maker, size_t end)
{
	for (size_t i = maker + 1; i < end; i++)
		if (scenario_call_releases(scenario, i, maker))
			return true;
	return false;
}

/* Of the orders that the manual forbids, the executor makes only this one: a release too early. */
static const struct call *find_forbidden(const struct scenario *scenario)
{
	for (size_t i = 0; i < scenario->count; i++) {
		const struct call *call = &scenario->calls[i];

		for (size_t user = 0; call_op(call)->in_use == IN_USE_ORPHANS && user < i; user++)
			if (call_op(&scenario->calls[user])->makes &&
			    call_uses(&scenario->calls[user], (size_t)call->args[0]) &&
			    !is_released_before(scenario, user, i))
				return call;
	}
	return NULL;
}

static void describe_order(const struct report_case *file, const struct scenario *scenario,
			   struct text *out)
{
	const struct call *forbidden = find_forbidden(scenario);

	if (forbidden) {
		text_printf(out, "%s comes while objects still use it, which the manual forbids\n",
			    call_op(forbidden)->name);
		return;
	}
	for (size_t i = 0; i < scenario->count; i++) {
		const struct call *call = &scenario->calls[i];
		const char *result = json_text(case_result(file, call->line), "result");

		if (*result == 'E' && !call->fault_count) {
			text_printf(out,
				    "%s is refused with %s, so the manual may not allow it there\n",
				    call_op(call)->name, result);
			return;
		}
	}
	text_puts(out,
		  "nothing is released before its users, and no call is known to be refused\n");
}

void case_describe_conditions(const struct report_case *file, struct text *out)
{
	auto_scenario scenario = scenario_of(file);
	const struct call *privileged = find_privileged(&scenario);
	const json_t *faults = json_object_get(file->evidence, "faults");

	if (!scenario.count)
		return;
	text_printf(out, "Privileges: %s%s\n",
		    privileged ? "root, for " : "none beyond access to the device",
		    privileged ? call_op(privileged)->name : "");
	text_printf(out, "Injected fault: %s%s\n",
		    json_object_get(file->evidence, "order") && json_array_size(faults) == 1 ?
			    "none; a task is only preempted, " :
			    "",
		    !scenario_has_faults(&scenario) ? "none" :
		    json_array_size(faults)	    ? json_text(json_array_get(faults, 0), "site") :
						      "yes");
	text_puts(out, "Order: ");
	describe_order(file, &scenario, out);
	if (!streq(file->scenario_name, FINDING_MINIMAL))
		text_puts(out,
			  "The scenario is not minimized, so the bug may need less than that.\n");
}
