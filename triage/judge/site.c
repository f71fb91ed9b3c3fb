#include "triage/judge/site.h"

#include "scenario/print.h"

struct site_name site_of_fault(const struct fired_fault *fired)
{
	struct site_name name, caller = site_innermost(fired->stack);

	SET_TEXT(name.text, "%s%s%s", fired->point.function, *caller.text ? " in " : "",
		 caller.text);
	return name;
}

json_t *site_stack_json(const char *stack)
{
	auto_free char *copy = xstrdup(stack);
	json_t *frames = json_array();

	for (char *rest = copy, *frame; (frame = strsep(&rest, " "));)
		if (*frame)
			json_array_append_new(frames, json_plain(frame));
	return frames;
}

json_t *site_call_json(const struct scenario *scenario, size_t call)
{
	return json_pack("{s:s, s:i}", "op", call_op(&scenario->calls[call])->name, "line",
			 scenario->calls[call].line);
}

json_t *site_faults_json(const struct scenario *scenario, const struct report *report, int32_t call)
{
	json_t *faults = json_array();

	for (size_t i = 0; i < report->head.fired_count; i++) {
		const struct fired_fault *fired = &report->fired[i];
		auto_text text = { 0 };

		if (call != NO_CALL && fired->point.call != call)
			continue;

		json_t *fault = site_call_json(scenario, fired->point.call);

		fault_print(&scenario->calls[fired->point.call].faults[fired->fault], &text);
		json_object_set_new(fault, "fault", json_string(text.data));
		json_object_set_new(fault, "site", json_plain(site_of_fault(fired).text));
		json_object_set_new(fault, "stack", site_stack_json(fired->stack));
		json_array_append_new(faults, fault);
	}
	return faults;
}
