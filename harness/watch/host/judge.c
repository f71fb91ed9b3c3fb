/* Turns a trial into findings. A cause holds names of functions, never addresses or lines. */
#include "triage/judge/judge.h"

#include "base/hash.h"
#include "watch/host/leaks.h"
#include "watch/host/trial.h"
#include "wire/resource.h"

/* What /proc shows for the things that are descriptors. */
static const char *const descriptor_targets[THINGS] = {
	[THING_COMP_CHANNEL] = "anon_inode:[infinibandevent]",
	[THING_EVENT_CHANNEL] = "/dev/infiniband/rdma_cm",
	[THING_DMABUF] = "/dmabuf:",
	[THING_OTHER_FD] = "",
};

static const char *noun_of(enum thing thing)
{
	return thing == THING_DMABUF ? "dma-buf fd" : resource_of_thing(thing)->noun;
}

static const char *what_of(enum thing thing)
{
	return descriptor_targets[thing] ?: resource_of_thing(thing)->what ?: noun_of(thing);
}

struct judging {
	struct trial *trial;
	struct stacks *stacks;
	const struct trial *baseline;
	/* Stand for the leaks of the baseline, by thing and exact stack. */
	uint64_t *excused;
	size_t excused_count;
};

/* A title, and the longer text that the id follows. */
struct naming {
	struct text title, cause;
};

static void naming_free(struct naming *naming)
{
	text_free(&naming->title);
	text_free(&naming->cause);
}

#define auto_naming AUTO(naming_free) struct naming

static void name_caller(struct naming *naming, const struct stack *stack)
{
	if (*stack_caller_name(stack))
		text_printf(&naming->title, " in %s", stack_caller_name(stack));
	stack_add_cause(stack, &naming->cause);
}

static struct finding *add_named(const struct judging *judging, const char *kind, const char *blame,
				 struct naming *naming)
{
	text_puts(&naming->cause, naming->title.data);
	return findings_add(&judging->trial->verdict.findings, kind, blame, naming->cause.data,
			    naming->title.data);
}

static char *fault_site(const struct judging *judging)
{
	const struct point *fired = &judging->trial->fired;
	const char *within = stack_library_function(stacks_get(judging->stacks, fired->site), true);

	return *fired->allocator ?
		       xasprintf("%s in %s", fired->allocator, *within ? within : fired->op) :
		       xstrdup(fired->op);
}

/* However a call is made to fail, the program takes the same path; the library does not. */
static void name_fault(const struct judging *judging, struct naming *naming, bool blames_library)
{
	const struct point *fired = &judging->trial->fired;
	auto_free char *site = fault_site(judging);

	text_printf(&naming->title, " when %s fails", blames_library ? site : fired->op);
	if (!blames_library)
		name_caller(naming, stacks_get(judging->stacks, fired->call_site));
}

/* A call that is not wrapped, such as rsend(), shows only on the stack. */
static const char *op_of(const struct judging *judging, const struct object *object)
{
	const struct stack *stack = stacks_get(judging->stacks, object->site);
	const char *outermost = object->nested && *stack_caller_name(stack) ?
					stack_library_function(stack, false) :
					"";

	return *outermost ? outermost : object->op;
}

static void add_entry(json_t *list, const char *resource, const char *what, json_t *made_by)
{
	json_t *earlier;
	size_t i;

	json_array_foreach(list, i, earlier) {
		json_t *maker = json_object_get(earlier, "made_by"),
		       *count = json_object_get(earlier, "count");

		if (streq(json_text(earlier, "resource"), resource) &&
		    streq(json_text(earlier, "what"), what) &&
		    (maker == made_by || json_equal(maker, made_by))) {
			json_integer_set(count, json_integer_value(count) + 1);
			return;
		}
	}
	json_array_append_new(list, json_pack("{s:s, s:o, s:i, s:O*}", "resource", resource, "what",
					      json_plain(what), "count", 1, "made_by", made_by));
}

static void add_leaked(const struct judging *judging, const struct object *object,
		       struct finding *finding)
{
	json_t *list = json_object_get(finding->facts, "leaked");
	json_auto_t *made_by =
		*object->op ?
			json_pack("{s:o, s:o}", "op", json_plain(op_of(judging, object)), "stack",
				  stack_json(stacks_get(judging->stacks, object->site))) :
			NULL;
	bool is_context = object->thing == THING_CONTEXT;

	add_entry(list, resource_of_thing(object->thing)->name,
		  *object->what && !is_context ? object->what : what_of(object->thing), made_by);
	if (is_context) {
		add_entry(list, "fd", object->what, made_by);
		add_entry(list, "fd", what_of(THING_COMP_CHANNEL), made_by);
	}
	json_object_set_new(finding->facts, "program", json_plain(object->maker->program));
}

static const char *verb_for(const struct object *object)
{
	return object->thing >= THING_COMP_CHANNEL ? "closed" : "freed";
}

static struct finding *add_leak(const struct judging *judging, const struct leftover *leftover,
				bool follows_fault)
{
	const struct object *head = leftover->head;
	auto_naming naming = { 0 };

	if (head->abandoned) {
		text_puts(&naming.title, "unloading librdmacm leaves its devices open");
		return add_named(judging, "leak", "library", &naming);
	}
	text_puts(&naming.title, noun_of(head->thing));
	if (*head->op)
		text_printf(&naming.title, " from %s", op_of(judging, head));
	else
		text_printf(&naming.title, "%s%s of %s",
			    streq(noun_of(head->thing), "fd") ? " " : "",
			    streq(noun_of(head->thing), "fd") ? what_of(head->thing) : "",
			    basename(head->maker->program));
	if (!leftover->blames_library)
		name_caller(&naming, stacks_get(judging->stacks, head->site));
	text_printf(&naming.title, " is never %s", verb_for(head));
	if (follows_fault && head->maker == judging->trial->fired.process)
		name_fault(judging, &naming, leftover->blames_library);
	else if (follows_fault)
		text_puts(&naming.title, " when another process fails");

	struct finding *finding = add_named(
		judging, "leak", leftover->blames_library ? "library" : "caller", &naming);

	if (leftover->grows)
		json_object_set_new(finding->facts, "growing", json_true());
	return finding;
}

static uint64_t leak_key(const struct object *object)
{
	return hash_number(object->site, object->thing);
}

static bool is_excused(const struct judging *judging, const struct object *object)
{
	for (size_t i = 0; i < judging->excused_count; i++)
		if (judging->excused[i] == leak_key(object))
			return true;
	return false;
}

static void excuse_baseline(struct judging *judging)
{
	const struct ledger *ledger = &judging->baseline->ledger;

	for (size_t i = 0; i < ledger->process_count; i++) {
		auto_leftovers leftovers =
			leftovers_of(ledger, ledger->processes[i], judging->baseline->end);

		for (size_t k = 0; k < leftovers.count; k++)
			if (!is_excused(judging, leftovers.at[k].object))
				*APPEND(judging->excused, judging->excused_count) =
					leak_key(leftovers.at[k].object);
	}
}

/* All that one error path leaves is one finding, named after the object that holds the most. */
static const struct leftover *error_path_head(const struct judging *judging,
					      const struct leftovers *leftovers)
{
	const struct leftover *best = NULL;

	for (size_t i = 0; i < leftovers->count; i++) {
		const struct leftover *leftover = &leftovers->at[i];

		if (leftover->object == leftover->head && !leftover->blames_library &&
		    !is_excused(judging, leftover->head) &&
		    (!best || leftover->head->thing < best->head->thing))
			best = leftover;
	}
	return best;
}

static void judge_leftovers(const struct judging *judging, const struct process *process)
{
	const struct trial *trial = judging->trial;
	auto_leftovers leftovers = leftovers_of(&trial->ledger, process, trial->end);
	const struct leftover *path_head =
		trial->fired.process ? error_path_head(judging, &leftovers) : NULL;

	for (size_t i = 0; i < leftovers.count; i++) {
		const struct leftover *leftover = &leftovers.at[i];
		bool on_path = path_head && !leftover->blames_library;

		if (is_excused(judging, leftover->head) || is_excused(judging, leftover->object))
			continue;
		add_leaked(judging, leftover->object,
			   on_path ? add_leak(judging, path_head, true) :
				     add_leak(judging, leftover,
					      process == trial->fired.process &&
						      leftover->head->call == trial->fired.call));
	}
}

/* A bug of the library is named as it would be in a scenario, so that it has one id in both. */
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
	const struct point *fired = &judging->trial->fired;
	const struct stack *stack = stacks_get(judging->stacks, process->last_site);
	/* The library cannot be blamed for what it is handed, only for its own error paths. */
	bool blames_library =
		process == fired->process && process->last_call == fired->call && *fired->allocator;
	auto_naming naming = { 0 };

	name_stop(process, stack, what, blames_library, &naming);
	for (size_t i = 0; judging->baseline && i < judging->baseline->verdict.findings.count; i++)
		if (streq(judging->baseline->verdict.findings.at[i].title, naming.title.data))
			return;
	if (process == fired->process && !blames_library)
		name_fault(judging, &naming, false);

	struct finding *finding =
		add_named(judging, kind, blames_library ? "library" : "caller", &naming);

	json_object_set_new(finding->facts, "program", json_plain(process->program));
	json_object_set_new(finding->facts, "stack", stack_json(stack));
	if (*process->last_op)
		json_object_set_new(finding->facts, "at",
				    json_pack("{s:o}", "op", json_plain(process->last_op)));
}

static void add_crash(const struct judging *judging, const struct process *process,
		      int signal_number)
{
	auto_free char *name = xasprintf("SIG%s", sigabbrev_np(signal_number) ?: "?");

	add_stop(judging, process, "crash", name);
}

/* The process that runs the program, or what it has become; NULL if nothing was heard of it. */
static const struct process *main_process(const struct ledger *ledger)
{
	return ledger->process_count ? ledger_process(ledger, ledger->processes[0]->pid) : NULL;
}

static bool ended_in_baseline(const struct judging *judging)
{
	const struct trial *baseline = judging->baseline;

	for (size_t i = 0; i < baseline->point_count; i++)
		if (baseline->points[i].site == judging->trial->fired.site &&
		    !process_has_ended(baseline->points[i].process))
			return false;
	return true;
}

/*
 * Only the process that met the fault: its peers may just be waiting for it. And only on an
 * error path: a fault that the library has made up for changes nothing but the timing.
 */
static bool hangs_by_fault(const struct judging *judging)
{
	const struct point *fired = &judging->trial->fired;

	return fired->process && fired->process->fate == FATE_STOPPED &&
	       ended_in_baseline(judging) &&
	       (!*fired->allocator || judging->trial->call_failed ||
		fired->process->last_call == fired->call);
}

static void judge_hangs(const struct judging *judging)
{
	const struct ledger *ledger = &judging->trial->ledger;
	bool found = false;

	if (judging->baseline) {
		if (hangs_by_fault(judging))
			add_stop(judging, judging->trial->fired.process, "hang", "hang");
		return;
	}
	for (size_t i = 0; i < ledger->process_count; i++) {
		if (ledger->processes[i]->fate == FATE_STOPPED && ledger->processes[i]->uses_rdma) {
			add_stop(judging, ledger->processes[i], "hang", "hang");
			found = true;
		}
	}
	if (!found && main_process(ledger))
		add_stop(judging, main_process(ledger), "hang", "hang");
}

static bool is_crash(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	       number == SIGABRT || number == SIGTRAP;
}

static void judge_processes(const struct judging *judging)
{
	const struct trial *trial = judging->trial;
	const struct process *first = main_process(&trial->ledger);

	for (size_t i = 0; i < trial->ledger.process_count; i++) {
		const struct process *process = trial->ledger.processes[i];

		/* A helper that has nothing to do with RDMA may be meant to die. */
		if (process->fate == FATE_CRASHED && (process->uses_rdma || process == first))
			add_crash(judging, process, process->signal);
		else if (process->uses_rdma)
			judge_leftovers(judging, process);
	}
	/* It has a handler of its own, or is statically linked. */
	if (is_crash(trial->run.signal) && !(first && first->fate == FATE_CRASHED))
		add_crash(judging,
			  first ?: &(struct process){ .program = trial->watch->arguments.at[0] },
			  trial->run.signal);
	if (trial_hung(trial))
		judge_hangs(judging);
}

static void add_facts(const struct judging *judging, struct finding *finding)
{
	const struct point *fired = &judging->trial->fired;
	const struct names *arguments = &judging->trial->watch->arguments;
	json_t *command = json_array();

	for (size_t i = 0; i < arguments->count; i++)
		json_array_append_new(command, json_plain(arguments->at[i]));
	json_object_set_new(finding->facts, "command", command);
	if (!fired->process)
		return;

	auto_free char *site = fault_site(judging);

	json_object_set_new(finding->facts, "faults",
			    json_pack("[{s:o, s:s, s:o, s:o}]", "op", json_plain(fired->op),
				      "fault", *fired->allocator ? "allocation" : "call", "site",
				      json_plain(site), "stack",
				      stack_json(stacks_get(judging->stacks, fired->call_site))));
}

static void note_untested(struct trial *trial)
{
	const struct run *run = &trial->run;

	if (*run->failure)
		SET_TEXT(trial->verdict.untested, "%s", run->failure);
	else if (run->plan.fault_site && !trial->fired.process)
		SET_TEXT(trial->verdict.untested, "the fault did not fire");
	else if (!run->plan.fault_site && run->exit_status && !*trial->verdict.untested)
		SET_TEXT(trial->verdict.untested, "the program ended with status %d",
			 run->exit_status);
}

void trial_judge(struct trial *trial, const struct trial *baseline)
{
	struct judging judging = { trial, &trial->watch->stacks, .baseline = baseline };
	struct verdict *verdict = &trial->verdict;

	judge(&(struct scenario){ 0 }, verdict);
	if (baseline)
		excuse_baseline(&judging);
	if (verdict->guest_fate == GUEST_ALIVE)
		judge_processes(&judging);
	for (size_t i = 0; i < verdict->findings.count; i++)
		add_facts(&judging, &verdict->findings.at[i]);
	note_untested(trial);
	free(judging.excused);
}
