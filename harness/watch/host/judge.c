/* Turns a watched run into findings. */
#include "triage/judge/judge.h"
#include "triage/judge/pause.h"

#include "watch/host/judging.h"

static void judge_processes(const struct judging *judging)
{
	const struct watched_run *watched = judging->watched;
	const struct process *first = judging_main_process(&watched->inventory);

	for (size_t i = 0; i < watched->inventory.process_count; i++) {
		const struct process *process = watched->inventory.processes[i];

		/* A helper process that does not use RDMA may be meant to die. */
		if (process->fate == FATE_CRASHED && (process->uses_rdma || process == first))
			judging_add_crash(judging, process, process->signal);
		else if (process->uses_rdma)
			judging_add_leftovers(judging, process);
	}
	judging_add_unreported_crash(judging);
	if (watched_run_hung(watched))
		judging_add_hangs(judging);
}

static void add_facts(const struct judging *judging, struct finding *finding)
{
	const struct watch_point *fired = &judging->watched->fired;
	const struct names *arguments = &judging->watched->watch->arguments;
	json_t *command = json_array();

	for (size_t i = 0; i < arguments->count; i++)
		json_array_append_new(command, json_plain(arguments->at[i]));
	json_object_set_new(finding->facts, "command", command);
	if (!fired->process)
		return;

	auto_free char *site = judging_fault_site(judging);

	json_object_set_new(finding->facts, "faults",
			    json_pack("[{s:o, s:s, s:o, s:o}]", "op", json_plain(fired->op),
				      "fault", *fired->allocator ? "allocation" : "call", "site",
				      json_plain(site), "stack",
				      stack_json(stacks_get(judging->stacks, fired->call_site))));
}

static void note_untested(struct watched_run *watched)
{
	const struct run *run = &watched->run;

	if (*run->failure)
		SET_TEXT(watched->verdict.untested, "%s", run->failure);
	else if (run->plan.fault_site && !watched->fired.process)
		SET_TEXT(watched->verdict.untested, "the fault did not fire");
	else if (!run->plan.fault_site && run->exit_status && !*watched->verdict.untested)
		SET_TEXT(watched->verdict.untested, "the program ended with status %d",
			 run->exit_status);
}

void watched_run_judge(struct watched_run *watched, const struct watched_run *baseline)
{
	struct judging judging = { watched, &watched->watch->stacks, .baseline = baseline };
	struct verdict *verdict = &watched->verdict;

	judge(&(struct scenario){ 0 }, verdict);
	if (baseline)
		judging_excuse_baseline(&judging);
	if (verdict->guest_fate == GUEST_ALIVE)
		judge_processes(&judging);
	for (size_t i = 0; i < verdict->findings.count; i++)
		add_facts(&judging, &verdict->findings.at[i]);
	note_untested(watched);
	free(judging.excused);
	if (watched->run.was_paused)
		judge_paused_run(verdict);
}
