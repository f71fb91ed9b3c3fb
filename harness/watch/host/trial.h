/* One run of a watched program, with or without a fault, and all that was seen of it. */
#pragma once

#include "watch/host/ledger.h"
#include "watch/host/recording.h"
#include "watch/host/session.h"
#include "watch/host/stacks.h"

/* What all the runs of one command share. */
struct watch {
	struct session session;
	struct names arguments;
	struct job_input input;
	struct stacks stacks;
	/* As --time and --timeout; 0 if not given. */
	micros time, timeout;
};

/* A place where a fault can land. */
struct point {
	/* The program's call, and within it the allocator or "". */
	char op[32], allocator[20];
	uint64_t call_site, site;
	/* Which of the processes that come by it, from 1. */
	uint32_t visit;
	/* The process that met it, and the call in which it did. */
	const struct process *process;
	uint64_t call;
};

struct trial {
	/* First, so that a pointer to it is one to the trial. */
	struct run run;
	struct watch *watch;
	struct ledger ledger;
	/* With plan.list_points. */
	struct point *points;
	size_t point_count;
	/* Its process is NULL unless the fault has fired. */
	struct point fired;
	/* False if the library made up for the fault, or has not returned. */
	bool call_failed;
	struct recording recording;
	/* When the program itself ended or was stopped. */
	micros end;
	/* The time limit is one for a program that should have ended. */
	bool must_end;
	bool winds_down, is_stuck;
	char stuck_in[64];
	/* Its findings, its kernel log, and why it proves nothing. */
	struct verdict verdict;
};

#define auto_trial AUTO(trial_free) struct trial

/* Set run.plan, run.flags and the outputs first. Fails only if nothing could be run. */
int trial_run(struct trial *trial, struct watch *watch, micros timeout, struct error *error);
/* Fills in the verdict. With a @baseline, it leaves out what that fault-free run has shown. */
void trial_judge(struct trial *trial, const struct trial *baseline);
void trial_free(struct trial *trial);

static inline bool trial_hung(const struct trial *trial)
{
	return trial->run.timed_out && trial->must_end;
}
