/* One run of a watched program, with or without a fault, and everything observed in it. */
#pragma once

#include "watch/host/inventory.h"
#include "watch/host/recording.h"
#include "watch/host/session.h"
#include "watch/host/stacks.h"

/* What all the runs of one command share. */
struct watch {
	struct session session;
	struct names arguments;
	struct job_input input;
	struct stacks stacks;
	/* The values of --time and --timeout; 0 if not given. */
	micros time, timeout;
};

/* A fault point: a call into rdma-core, or an allocation inside one. */
struct watch_point {
	/* The function that the program called, and the allocator; "" if the call itself fails. */
	char op[32], allocator[20];
	uint64_t call_site, site;
	/* The fault hits the Nth process that reaches the site, counted from 1. */
	uint32_t visit;
	/* The process that reached the point, and the call that it was in. */
	const struct process *process;
	uint64_t call;
};

struct watched_run {
	/* This member must be first: the frame handler casts it to the whole struct. */
	struct run run;
	struct watch *watch;
	struct inventory inventory;
	/* The points that the run reached, if plan.list_points is set. */
	struct watch_point *points;
	size_t point_count;
	/* The point that was failed. Its process is NULL if the fault did not fire. */
	struct watch_point fired;
	/* False if the library recovered from the fault, or the call has not returned. */
	bool call_failed;
	struct recording recording;
	/* When the program itself ended or was stopped. */
	micros end;
	/* The time limit came from a timeout, not from --time, so reaching it is a hang. */
	bool must_end;
	bool winds_down, is_stuck;
	char stuck_in[64];
	/* The findings, the kernel log, and the reason if the run is untested. */
	struct verdict verdict;
};

#define auto_watched_run AUTO(watched_run_free) struct watched_run

/* Set run.plan, run.flags and the outputs first. Fails only if nothing could be run. */
int watched_run_execute(struct watched_run *watched, struct watch *watch, micros timeout,
			struct error *error);
/*
 * Fills in the verdict, leaving out what the fault-free run @baseline showed too, if one is given.
 */
void watched_run_judge(struct watched_run *watched, const struct watched_run *baseline);
void watched_run_free(struct watched_run *watched);

static inline bool watched_run_hung(const struct watched_run *watched)
{
	return watched->run.timed_out && watched->must_end;
}
