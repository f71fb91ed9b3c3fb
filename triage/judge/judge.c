#include "triage/judge/judge.h"

#include "scenario/print.h"
#include "triage/judge/kernel_report.h"
#include "triage/judge/order.h"
#include "triage/judge/site.h"
#include "wire/kernel_names.h"
#include "wire/wire.h"

static const struct breach_row {
	const char *words;
	bool is_kernels;
} breaches[BREACHES] = {
	[BREACH_RELEASED_IN_USE] = { "releases an object that is still in use", false },
	[BREACH_RETRY_FAILED] = { "keeps failing after one fault", false },
	[BREACH_NO_ERRNO] = { "fails without saying why", false },
	[BREACH_NO_COMPLETION] = { "has a work request that never completes", true },
	[BREACH_WRONG_BYTES] = { "gets bytes that differ from those sent", true },
};

/* Whether the kernel is damaged, so that whatever else went wrong is no bug of its own. */
static bool judge_kernel_log(struct verdict *verdict)
{
	struct kernel_report found;

	for (size_t offset = 0; kernel_report_next(text_str(&verdict->log), &offset, &found);) {
		struct finding *finding = findings_add(&verdict->findings, "kernel", "kernel",
						       found.title, found.title);

		json_object_set_new(finding->facts, "frame", json_plain(found.frame));
		if (found.fatal || found.corrupts)
			return true;
	}
	return false;
}

/* Adds a finding about the step that the executor had reached. */
static void add_stop(const struct scenario *scenario, struct verdict *verdict, const char *kind,
		     const char *blame, const char *what)
{
	const struct report_head *head = &verdict->report->head;
	const char *op = head->at_op == NO_CALL ? "process exit" : op_at((size_t)head->at_op)->name;
	struct site_name frame = site_innermost(head->stack);
	/* One bug can be reached by many calls, so the frame names it where there is one. */
	auto_free char *title = xasprintf("%s in %s", what, *frame.text ? frame.text : op);
	struct finding *finding = findings_add(&verdict->findings, kind, blame, title, title);
	json_t *at = json_pack("{s:s}", "op", op);

	if (head->at_call != NO_CALL && scenario->calls[head->at_call].op == head->at_op)
		json_object_update_new(at, site_call_json(scenario, (size_t)head->at_call));
	json_object_set_new(finding->facts, "at", at);
	json_object_set_new(finding->facts, "stack", site_stack_json(head->stack));
}

/* The call that made the object which the executor was releasing, or NO_CALL. */
static int64_t maker_of_released(const struct scenario *scenario, const struct report_head *head)
{
	if (head->at_call == NO_CALL || scenario->calls[head->at_call].op != head->at_op)
		return head->at_call;

	const struct call *call = &scenario->calls[head->at_call];

	for (int64_t i = head->at_call; call_op(call)->detaches && i-- > 0;)
		if (call_op(&scenario->calls[i])->makes == call_op(call)->detaches &&
		    scenario->calls[i].args[0] == call->args[0])
			return i;
	return call_handle(call, 0);
}

/* rxe waits 50 s for an object's last reference. The caller of that wait tells the type. */
static bool note_leaked_reference(const struct scenario *scenario, struct report *report)
{
	const char *stack = report->head.stack;
	size_t length = strcspn(stack, " ");
	struct leak leak = { .item.resource = "ref", .level = LEAK_PAST_EXIT };

	if (!stack[length] || !kernel_name_is(KERNEL_RXE_REFERENCE_WAIT, stack, length))
		return false;

	struct site_name caller = site_innermost(stack + length + 1);

	SET_TEXT(leak.item.what, "rxe %s", (strrchr(caller.text, '_') ?: "_object") + 1);
	leak.born = (int32_t)maker_of_released(scenario, &report->head);
	report_add_leak(report, &leak);
	return true;
}

/*
 * After a failed copy the kernel has done what the library believes undone. No real library meets
 * that, so what becomes of the process is the injector's doing, and only the kernel is judged.
 */
static void excuse_misled_process(const struct scenario *scenario, struct report *report)
{
	struct report_head *head = &report->head;
	bool is_misled = false;
	uint32_t kept = 0;

	for (size_t i = 0; i < head->fired_count; i++)
		is_misled |= report->fired[i].point.kind == FAULT_COPYOUT;
	if (!is_misled)
		return;
	if (head->ending == ENDING_CRASH || head->ending == ENDING_HANG)
		head->ending = ENDING_DONE;
	for (size_t i = 0; i < scenario->count; i++)
		if (!breaches[report->calls[i].breach].is_kernels)
			report->calls[i].breach = BREACH_NONE;
	for (size_t i = 0; i < head->leak_count; i++)
		if (report->leaks[i].level == LEAK_PAST_EXIT)
			report->leaks[kept++] = report->leaks[i];
	head->leak_count = kept;
}

static void judge_ending(const struct scenario *scenario, struct verdict *verdict)
{
	const struct report_head *head = &verdict->report->head;
	const char *signal_name = sigabbrev_np(head->signal);
	auto_free char *death = head->signal && signal_name ? xasprintf("SIG%s", signal_name) :
							      xstrdup("unexpected exit");

	if (head->ending == ENDING_NONE)
		SET_TEXT(verdict->untested,
			 "the guest did not run the scenario; build or install rxefuzz again");
	else if (head->ending == ENDING_CRASH)
		add_stop(scenario, verdict, "crash", "library", death);
	else if (head->ending == ENDING_HANG)
		add_stop(scenario, verdict, "hang", "library", "hang");
	else if (head->ending == ENDING_STUCK && !note_leaked_reference(scenario, verdict->report))
		add_stop(scenario, verdict, "hang", "kernel", "unkillable hang");
}

static void judge_management(struct verdict *verdict)
{
	static const char title[] = "a device's management QP is left in the error state";

	if (verdict->report->head.management_stopped)
		findings_add(&verdict->findings, "hang", "kernel", title, title);
}

static void judge_lost_guest(const struct scenario *scenario, struct verdict *verdict)
{
	const char *complaint = strstr(text_str(&verdict->log), AGENT_COMPLAINT);

	if (verdict->findings.count)
		return;
	if (complaint)
		SET_TEXT(verdict->untested, "%.*s", (int)strcspn(complaint, "\n"), complaint);
	else if (verdict->guest_fate == GUEST_SILENT)
		add_stop(scenario, verdict, "hang", "kernel", "the guest stops answering");
	else
		SET_TEXT(verdict->untested, "QEMU ended, and the kernel gave no reason");
}

static void judge_breaches(const struct scenario *scenario, struct verdict *verdict)
{
	for (size_t i = 0; i < scenario->count; i++) {
		if (!verdict->report->calls[i].breach)
			continue;

		const struct breach_row *breach = &breaches[verdict->report->calls[i].breach];
		auto_free char *title =
			xasprintf("%s %s", call_op(&scenario->calls[i])->name, breach->words);
		struct finding *finding =
			findings_add(&verdict->findings, "contract",
				     breach->is_kernels ? "kernel" : "library", title, title);

		json_object_set_new(finding->facts, "at", site_call_json(scenario, i));
	}
}

static void note_unfired_fault(const struct scenario *scenario, struct verdict *verdict)
{
	for (size_t i = 0; i < scenario->count; i++) {
		const struct call *call = &scenario->calls[i];

		for (unsigned int k = 0; k < call->fault_count; k++) {
			auto_text fault = { 0 };

			if (verdict->report->calls[i].fired & BIT(k))
				continue;
			fault_print(&call->faults[k], &fault);
			SET_TEXT(
				verdict->untested, "line %u: %s did not fire: %s", call->line,
				fault.data,
				verdict->report->calls[i].status == CALL_SKIPPED ?
					"the call was skipped" :
				fault_types[call->faults[k].kind].targets ?
					"no such message passed between the two devices; connect with src=dev0, dst=dev1" :
					"the call reached no such point");
			return;
		}
	}
}

void judge(const struct scenario *scenario, struct verdict *verdict)
{
	bool is_damaged = judge_kernel_log(verdict);

	if (verdict->guest_fate != GUEST_ALIVE) {
		judge_lost_guest(scenario, verdict);
	} else if (!is_damaged) {
		excuse_misled_process(scenario, verdict->report);
		judge_ending(scenario, verdict);
		judge_management(verdict);
		judge_breaches(scenario, verdict);
		judge_leaks(scenario, verdict);
	}
	for (size_t i = 0; i < verdict->findings.count; i++) {
		json_t *facts = verdict->findings.at[i].facts,
		       *order = order_json(scenario, verdict->report);

		json_object_set_new(facts, "faults",
				    site_faults_json(scenario, verdict->report, NO_CALL));
		if (order)
			json_object_set_new(facts, "order", order);
	}
	if (!verdict->findings.count && verdict->report->head.pile_overflowed)
		SET_TEXT(verdict->untested,
			 "the kernel holds more objects than the pile oracle can list");
	if (!verdict->findings.count && !*verdict->untested)
		note_unfired_fault(scenario, verdict);
}
