/* Turns a watched run into findings. */
#include "triage/judge/judge.h"

#include "watch/host/judging.h"

static void judge_processes(const struct judging *judging)
{
	const struct trial *trial = judging->trial;
	const struct process *first = judging_main_process(&trial->ledger);

	for (size_t i = 0; i < trial->ledger.process_count; i++) {
		const struct process *process = trial->ledger.processes[i];

		/* A helper process that does not use RDMA may be meant to die. */
		if (process->fate == FATE_CRASHED && (process->uses_rdma || process == first))
			judging_add_crash(judging, process, process->signal);
		else if (process->uses_rdma)
			judging_add_leftovers(judging, process);
	}
	judging_add_unreported_crash(judging);
	if (trial_hung(trial))
		judging_add_hangs(judging);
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

	auto_free char *site = judging_fault_site(judging);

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
		judging_excuse_baseline(&judging);
	if (verdict->guest_fate == GUEST_ALIVE)
		judge_processes(&judging);
	for (size_t i = 0; i < verdict->findings.count; i++)
		add_facts(&judging, &verdict->findings.at[i]);
	note_untested(trial);
	free(judging.excused);
}
