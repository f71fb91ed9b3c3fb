#include "watch/host/sweep.h"

#include <unistd.h>

/* A site is failed separately in at most this many of the processes that reach it. */
#define MOST_VISITS 4
#define REPLAY_RUNS 6
#define SHORTEST_TIMEOUT SECONDS(10)

struct named_point {
	struct watch_point point;
	/* Such as "ibv_create_cq:setup:2" or "ibv_create_cq/calloc:setup:1". */
	char name[192];
	const struct stack *call_stack;
	size_t met;
};

struct named_points {
	struct named_point *at;
	size_t count;
};

/* Returns which process to reach the site this is, from 1; 0 if the point would be a repeat. */
static uint32_t count_visit(const struct watched_run *baseline, size_t index)
{
	const struct watch_point *point = &baseline->points[index];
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
static struct named_points name_points(const struct watched_run *baseline)
{
	struct named_points points = { 0 };
	char previous[sizeof(points.at->name)] = "";

	for (size_t i = 0; i < baseline->point_count; i++) {
		struct named_point named = { baseline->points[i], .met = i };
		const struct watch_point *point = &named.point;

		named.point.visit = count_visit(baseline, i);
		named.call_stack = stacks_get(&baseline->watch->stacks, point->call_site);
		SET_TEXT(named.name, "%s%s%s:%s", point->op, *point->allocator ? "/" : "",
			 point->allocator, stack_caller_name(named.call_stack));
		if (point->visit)
			*APPEND(points.at, points.count) = named;
	}
	if (!points.count)
		return points;
	qsort(points.at, points.count, sizeof(*points.at), compare_points);
	for (size_t i = 0, number = 0; i < points.count; i++) {
		number = streq(previous, points.at[i].name) ? number + 1 : 1;
		SET_TEXT(previous, "%s", points.at[i].name);
		SET_TEXT(points.at[i].name, "%s:%zu", previous, number);
	}
	qsort(points.at, points.count, sizeof(*points.at), compare_order);
	return points;
}

static int run_point(struct program_sweep *sweep, const struct watch_point *point,
		     struct watched_run *watched, struct error *error)
{
	struct watch *watch = sweep->baseline->watch;
	micros longest_pause =
		MIN(MAX(sweep->baseline->run.longest_idleness, 0), sweep->baseline->run.duration);

	watched->run.plan =
		(struct watch_plan){ .fault_site = point->site, .fault_visit = point->visit };
	watched->run.quiet_span = 2 * longest_pause + MILLISECONDS(600);
	watched->run.output = sweep->only ? sweep->output : 0;
	watched->run.errors = sweep->only ? sweep->errors : 0;

	int err = watched_run_execute(watched, watch, sweep->timeout, error);

	if (err)
		return err;
	sweep->runs++;
	watched_run_judge(watched, sweep->baseline);
	/* The kernel prints some warnings only once, so the next run gets a new guest. */
	if (verdict_blames_kernel(&watched->verdict))
		guest_stop(&watch->session.guest);
	return 0;
}

static bool has_new_finding(const struct watched_run *watched, const struct findings *met)
{
	for (size_t i = 0; i < watched->verdict.findings.count; i++)
		if (!findings_find(met, watched->verdict.findings.at[i].id))
			return true;
	return false;
}

/*
 * Most stalled runs are known hangs or waiting peers, so a point's first run is cut short once it
 * idles for much longer than the fault-free run ever did. That does not prove a hang: a new finding
 * must come back in a second run, which gets the whole timeout.
 */
static int try_point(struct program_sweep *sweep, const struct named_point *named,
		     struct findings *met, struct error *error)
{
	const struct watch *watch = sweep->baseline->watch;
	auto_watched_run first = { .run.flags =
					   sweep->only || watch->time ? 0 : JOB_STOP_IF_QUIET },
			 second = { 0 };
	int err = run_point(sweep, &named->point, &first, error);

	/* The program's threads and processes race, so --fail tries again if nothing shows. */
	for (int run = 2; !err && sweep->only && !watch->time && run <= REPLAY_RUNS &&
			  !watch->session.interrupted && !has_new_finding(&first, met);
	     run++) {
		notice("nothing was found; run %d of %d", run, REPLAY_RUNS);
		watched_run_free(&first);
		first = (struct watched_run){ 0 };
		err = run_point(sweep, &named->point, &first, error);
	}
	sweep->unfired += !err && !first.fired.process && !watch->session.interrupted;
	if (err || watch->session.interrupted || !has_new_finding(&first, met))
		return err;
	if (!sweep->only)
		err = run_point(sweep, &named->point, &second, error);
	/* The first run was only slow, and was cut short before the error path ended. Redo it. */
	if (!err && first.run.timed_out && !sweep->only && !second.run.timed_out) {
		watched_run_free(&first);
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

static void show_progress(const struct named_points *points, size_t done)
{
	if (!isatty(STDERR_FILENO))
		return;
	fputs("\r\033[K", stderr);
	if (done < points->count)
		print_plain(stderr, "%zu of %zu: %.60s", done + 1, points->count,
			    points->at[done].name);
}

/* A partial name, such as "ibv_alloc_pd" or "ibv_alloc_pd:setup", selects the first match. */
static void keep_only(struct program_sweep *sweep, struct named_points *points)
{
	struct suggestion suggestion = { .typed = sweep->only };
	auto_free char *prefix = xasprintf("%s:", sweep->only);

	for (size_t i = 0; i < points->count; i++) {
		if (streq(points->at[i].name, sweep->only) ||
		    starts_with(points->at[i].name, prefix)) {
			points->at[0] = points->at[i];
			points->count = 1;
			return;
		}
		suggestion_offer(&suggestion, points->at[i].name);
	}
	SET_TEXT(sweep->untested, "the program came by no point '%s'%s", sweep->only,
		 suggestion_hint(&suggestion));
	points->count = 0;
}

int sweep_program(struct program_sweep *sweep, struct error *error)
{
	const struct watched_run *baseline = sweep->baseline;
	const struct watch *watch = baseline->watch;
	struct named_points points = name_points(baseline);
	auto_findings met = { 0 };
	size_t done = 0;
	int err = 0;

	sweep->timeout = watch->timeout;
	if (!watch->timeout && !watch->time)
		sweep->timeout =
			MAX(SHORTEST_TIMEOUT, SECONDS(4 * baseline->run.duration / SECONDS(1) + 1));
	if (sweep->only)
		keep_only(sweep, &points);
	else if (!points.count)
		SET_TEXT(sweep->untested, "no call to rdma-core was seen, so none could be failed");
	else
		notice("failing %zu calls and allocations, one at a time", points.count);
	sweep->point_count = points.count;
	for (size_t i = 0; i < baseline->verdict.findings.count; i++)
		findings_add_copy(&met, &baseline->verdict.findings.at[i]);
	for (; !err && done < points.count && !watch->session.interrupted; done++) {
		if (!sweep->only)
			show_progress(&points, done);
		err = try_point(sweep, &points.at[done], &met, error);
	}
	show_progress(&points, points.count);
	if (watch->session.interrupted)
		SET_TEXT(sweep->untested, "interrupted at fault point %zu of %zu", done,
			 points.count);
	else if (points.count && sweep->unfired == points.count)
		SET_TEXT(sweep->untested,
			 "no fault fired: the program takes another path each time");
	free(points.at);
	return err;
}
