/* Turns the crashes and hangs of watched processes into findings. */
#include "watch/host/judging.h"

/* A library bug gets the title that a scenario would give it, so that both have the same id. */
static void name_stop(const struct process *process, const struct stack *stack, const char *what,
		      bool blames_library, struct naming *naming)
{
	const char *innermost = blames_library ? stack_library_function(stack, true) : "";
	const char *op = *innermost ? innermost : process->last_op;
	const char *caller =
		*stack_caller_name(stack) ? stack_caller_name(stack) : basename(process->program);

	text_printf(&naming->title, "%s in %s", what, *op ? op : caller);
	if (blames_library)
		return;
	if (*op)
		text_printf(&naming->title, " from %s", caller);
	stack_add_cause(stack, &naming->cause);
}

/* Adds a crash or a hang, unless the baseline has it too. */
static void add_stop(const struct judging *judging, const struct process *process, const char *kind,
		     const char *what)
{
	const struct watch_point *fired = &judging->watched->fired;
	const struct stack *stack = stacks_get(judging->stacks, process->last_site);
	/* The library is blamed only on its own error paths; elsewhere the arguments may be bad. */
	bool blames_library =
		process == fired->process && process->last_call == fired->call && *fired->allocator;
	auto_naming naming = { 0 };

	name_stop(process, stack, what, blames_library, &naming);
	for (size_t i = 0; judging->baseline && i < judging->baseline->verdict.findings.count; i++)
		if (streq(judging->baseline->verdict.findings.at[i].title, naming.title.data))
			return;
	if (process == fired->process && !blames_library)
		naming_add_fault(judging, &naming, false);

	struct finding *finding =
		judging_add_finding(judging, kind, blames_library ? "library" : "caller", &naming);

	json_object_set_new(finding->facts, "program", json_plain(process->program));
	json_object_set_new(finding->facts, "stack", stack_json(stack));
	if (*process->last_op)
		json_object_set_new(finding->facts, "at",
				    json_pack("{s:o}", "op", json_plain(process->last_op)));
}

void judging_add_crash(const struct judging *judging, const struct process *process,
		       int signal_number)
{
	auto_free char *name = xasprintf("SIG%s", sigabbrev_np(signal_number) ?: "?");

	add_stop(judging, process, "crash", name);
}

const struct process *judging_main_process(const struct inventory *inventory)
{
	return inventory->process_count ?
		       inventory_process(inventory, inventory->processes[0]->pid) :
		       NULL;
}

static bool ended_in_baseline(const struct judging *judging)
{
	const struct watched_run *baseline = judging->baseline;

	for (size_t i = 0; i < baseline->point_count; i++)
		if (baseline->points[i].site == judging->watched->fired.site &&
		    !process_has_ended(baseline->points[i].process))
			return false;
	return true;
}

/*
 * Only the process that met the fault can hang, since its peers may just be waiting for it. The
 * fault must also have led to an error path: one that the library recovered from changes only the
 * timing.
 */
static bool hangs_by_fault(const struct judging *judging)
{
	const struct watch_point *fired = &judging->watched->fired;

	return fired->process && fired->process->fate == FATE_STOPPED &&
	       ended_in_baseline(judging) &&
	       (!*fired->allocator || judging->watched->call_failed ||
		fired->process->last_call == fired->call);
}

void judging_add_hangs(const struct judging *judging)
{
	const struct inventory *inventory = &judging->watched->inventory;
	bool found = false;

	if (judging->baseline) {
		if (hangs_by_fault(judging))
			add_stop(judging, judging->watched->fired.process, "hang", "hang");
		return;
	}
	for (size_t i = 0; i < inventory->process_count; i++) {
		if (inventory->processes[i]->fate == FATE_STOPPED &&
		    inventory->processes[i]->uses_rdma) {
			add_stop(judging, inventory->processes[i], "hang", "hang");
			found = true;
		}
	}
	if (!found && judging_main_process(inventory))
		add_stop(judging, judging_main_process(inventory), "hang", "hang");
}

static bool is_crash(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	       number == SIGABRT || number == SIGTRAP;
}

void judging_add_unreported_crash(const struct judging *judging)
{
	const struct watched_run *watched = judging->watched;
	const struct process *first = judging_main_process(&watched->inventory);

	if (is_crash(watched->run.signal) && !(first && first->fate == FATE_CRASHED))
		judging_add_crash(
			judging,
			first ?: &(struct process){ .program = watched->watch->arguments.at[0] },
			watched->run.signal);
}
