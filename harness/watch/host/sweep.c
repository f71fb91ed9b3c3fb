#include "watch/host/sweep.h"

#include <unistd.h>

/* A site is failed separately in at most this many of the processes that reach it. */
#define MOST_VISITS 4
#define REPLAY_RUNS 6
#define SHORTEST_TIMEOUT SECONDS(10)

struct named_point {
	struct point point;
	/* Such as "ibv_create_cq:setup:2" or "ibv_create_cq/calloc:setup:1". */
	char name[192];
	const struct stack *call_stack;
	size_t met;
};

struct plan {
	struct named_point *at;
	size_t count;
};

/* Returns which process to reach the site this is, from 1; 0 if the point would be a repeat. */
static uint32_t count_visit(const struct trial *baseline, size_t index)
{
	const struct point *point = &baseline->points[index];
	uint32_t visit = 1;

	for (size_t i = 0; i < index; i++) {
		if (baseline->points[i].site != point->site)
			continue;
		/*
		 * An allocation is failed in one process only: the library's error path is the same
		 * in all, and the program's is covered by failing the call itself.
		 */
		if (*point->allocator ||
		    baseline->points[i].process->command == point->process->command)
			return 0;
		visit++;
	}
	return visit <= MOST_VISITS ? visit : 0;
}

static int compare_points(const void *a, const void *b)
{
	const struct named_point *left = a, *right = b;

	return strcmp(left->name, right->name)				  ?:
		       stack_compare(left->call_stack, right->call_stack) ?:
		       ((int)left->point.visit - (int)right->point.visit) ?:
		       (left->met > right->met) - (left->met < right->met);
}

static int compare_order(const void *a, const void *b)
{
	const struct named_point *left = a, *right = b;

	return (left->met > right->met) - (left->met < right->met);
}

/* A point's name has no address, so it stays valid after the program is fixed and rebuilt. */
static struct plan name_points(const struct trial *baseline)
{
	struct plan plan = { 0 };
	char previous[sizeof(plan.at->name)] = "";

	for (size_t i = 0; i < baseline->point_count; i++) {
		struct named_point named = { baseline->points[i], .met = i };
		const struct point *point = &named.point;

		named.point.visit = count_visit(baseline, i);
		named.call_stack = stacks_get(&baseline->watch->stacks, point->call_site);
		SET_TEXT(named.name, "%s%s%s:%s", point->op, *point->allocator ? "/" : "",
			 point->allocator, stack_caller_name(named.call_stack));
		if (point->visit)
			*APPEND(plan.at, plan.count) = named;
	}
	if (!plan.count)
		return plan;
	qsort(plan.at, plan.count, sizeof(*plan.at), compare_points);
	for (size_t i = 0, number = 0; i < plan.count; i++) {
		number = streq(previous, plan.at[i].name) ? number + 1 : 1;
		SET_TEXT(previous, "%s", plan.at[i].name);
		SET_TEXT(plan.at[i].name, "%s:%zu", previous, number);
	}
	qsort(plan.at, plan.count, sizeof(*plan.at), compare_order);
	return plan;
}

static int run_point(struct sweep *sweep, const struct point *point, struct trial *trial,
		     struct error *error)
{
	struct watch *watch = sweep->baseline->watch;
	micros longest_pause =
		MIN(MAX(sweep->baseline->run.longest_idleness, 0), sweep->baseline->run.duration);

	trial->run.plan =
		(struct watch_plan){ .fault_site = point->site, .fault_visit = point->visit };
	trial->run.quiet_span = 2 * longest_pause + MILLISECONDS(600);
	trial->run.output = sweep->only ? sweep->output : 0;
	trial->run.errors = sweep->only ? sweep->errors : 0;

	int err = trial_run(trial, watch, sweep->timeout, error);

	if (err)
		return err;
	sweep->runs++;
	trial_judge(trial, sweep->baseline);
	/* The kernel prints some warnings only once, so the next run gets a new guest. */
	if (verdict_blames_kernel(&trial->verdict))
		guest_stop(&watch->session.guest);
	return 0;
}

static bool has_new_finding(const struct trial *trial, const struct findings *met)
{
	for (size_t i = 0; i < trial->verdict.findings.count; i++)
		if (!findings_find(met, trial->verdict.findings.at[i].id))
			return true;
	return false;
}

/*
 * Most stalled runs are known hangs or waiting peers, so a point's first run is cut short once it
 * idles for much longer than the fault-free run ever did. That does not prove a hang: a new finding
 * must come back in a second run, which gets the whole timeout.
 */
static int try_point(struct sweep *sweep, const struct named_point *named, struct findings *met,
		     struct error *error)
{
	const struct watch *watch = sweep->baseline->watch;
	auto_trial first = { .run.flags = sweep->only || watch->time ? 0 : JOB_STOP_IF_QUIET },
		   second = { 0 };
	int err = run_point(sweep, &named->point, &first, error);

	/* The program's threads and processes race, so --fail tries again if nothing shows. */
	for (int run = 2; !err && sweep->only && !watch->time && run <= REPLAY_RUNS &&
			  !watch->session.interrupted && !has_new_finding(&first, met);
	     run++) {
		notice("nothing was found; run %d of %d", run, REPLAY_RUNS);
		trial_free(&first);
		first = (struct trial){ 0 };
		err = run_point(sweep, &named->point, &first, error);
	}
	sweep->unfired += !err && !first.fired.process && !watch->session.interrupted;
	if (err || watch->session.interrupted || !has_new_finding(&first, met))
		return err;
	if (!sweep->only)
		err = run_point(sweep, &named->point, &second, error);
	/* The first run was only slow, and was cut short before the error path ended. Redo it. */
	if (!err && first.run.timed_out && !sweep->only && !second.run.timed_out) {
		trial_free(&first);
		err = run_point(sweep, &named->point, &first, error);
	}
	if (err || watch->session.interrupted)
		return err;
	for (size_t i = 0; i < first.verdict.findings.count; i++) {
		struct finding *finding = &first.verdict.findings.at[i];

		if (findings_find(met, finding->id))
			continue;
		finding->runs += !sweep->only;
		finding->hits += findings_find(&second.verdict.findings, finding->id) != NULL;
		/* A finding that did not come back may still be confirmed at another point. */
		if (sweep_confirms(finding))
			findings_add_copy(met, finding);
		sweep->found(sweep, finding, &first, named->name);
	}
	return 0;
}

static void show_progress(const struct plan *plan, size_t done)
{
	if (!isatty(STDERR_FILENO))
		return;
	fputs("\r\033[K", stderr);
	if (done < plan->count)
		print_plain(stderr, "%zu of %zu: %.60s", done + 1, plan->count,
			    plan->at[done].name);
}

/* A partial name, such as "ibv_alloc_pd" or "ibv_alloc_pd:setup", selects the first match. */
static void keep_only(struct sweep *sweep, struct plan *plan)
{
	struct suggestion suggestion = { .typed = sweep->only };
	auto_free char *prefix = xasprintf("%s:", sweep->only);

	for (size_t i = 0; i < plan->count; i++) {
		if (streq(plan->at[i].name, sweep->only) || starts_with(plan->at[i].name, prefix)) {
			plan->at[0] = plan->at[i];
			plan->count = 1;
			return;
		}
		suggestion_offer(&suggestion, plan->at[i].name);
	}
	SET_TEXT(sweep->untested, "the program came by no point '%s'%s", sweep->only,
		 suggestion_hint(&suggestion));
	plan->count = 0;
}

int sweep_program(struct sweep *sweep, struct error *error)
{
	const struct trial *baseline = sweep->baseline;
	const struct watch *watch = baseline->watch;
	struct plan plan = name_points(baseline);
	auto_findings met = { 0 };
	size_t done = 0;
	int err = 0;

	sweep->timeout = watch->timeout;
	if (!watch->timeout && !watch->time)
		sweep->timeout =
			MAX(SHORTEST_TIMEOUT, SECONDS(4 * baseline->run.duration / SECONDS(1) + 1));
	if (sweep->only)
		keep_only(sweep, &plan);
	else if (!plan.count)
		SET_TEXT(sweep->untested, "no call to rdma-core was seen, so none could be failed");
	else
		notice("failing %zu calls and allocations, one at a time", plan.count);
	sweep->point_count = plan.count;
	for (size_t i = 0; i < baseline->verdict.findings.count; i++)
		findings_add_copy(&met, &baseline->verdict.findings.at[i]);
	for (; !err && done < plan.count && !watch->session.interrupted; done++) {
		if (!sweep->only)
			show_progress(&plan, done);
		err = try_point(sweep, &plan.at[done], &met, error);
	}
	show_progress(&plan, plan.count);
	if (watch->session.interrupted)
		SET_TEXT(sweep->untested, "interrupted at fault point %zu of %zu", done,
			 plan.count);
	else if (plan.count && sweep->unfired == plan.count)
		SET_TEXT(sweep->untested,
			 "no fault fired: the program takes another path each time");
	free(plan.at);
	return err;
}
