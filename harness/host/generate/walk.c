#include "host/generate/walk.h"

#include "base/hash.h"
#include "scenario/kernel_user.h"

#define MOST_TRIES 3
/* An origin is failed on at most this many paths besides its first. */
#define MOST_OTHER_PATHS 4
/* A line of code whose failure has given this many findings is walked no more. */
#define MOST_FINDINGS 2
#define TALLY_SLOTS (1U << 15)

/* Why a point is worth failing, the most urgent first. */
enum reason {
	/* The code that asked for it has not yet been refused. */
	NEW_ORIGIN,
	/* The second or the last round of a loop, which has earlier rounds to undo. */
	SECOND_ROUND,
	LAST_ROUND,
	/* Some callers try again, and fail only if every later allocation does. */
	STICKY,
	/* Another op, or a call with another number of points. */
	OTHER_PATH,
};

/* What `tries` also counts for each line of code that asks, by whichever callers. */
enum line_count {
	LINE_QUEUED = OTHER_PATH + 1,
	LINE_FINDINGS
};

struct input {
	struct scenario scenario;
	size_t users;
	/* It needs a process of its own. */
	bool costly;
};

struct step {
	struct input *input;
	size_t call;
	struct fault fault;
	enum reason reason;
	/* Its place in `tries`, and that of its line's findings. */
	uint32_t key, findings_key;
	/* It is the first step for its line of code. */
	bool opens_line;
	/* Its number among its input's steps, so that the inputs take turns. */
	size_t turn;
};

struct walks {
	_Atomic uint8_t *tries;
	struct function_names *names;
	bool is_queued[WALK_SLOTS];
	uint8_t other_paths[WALK_SLOTS];
	/* The run whose points are being queued. */
	const struct report *offered;
	struct step *steps;
	size_t count;
	/* Cheap and costly steps each get half of the time. */
	micros spent[2];
	/* Of the step that runs. */
	bool is_stepping, was_costly;
	uint32_t findings_key;
};

struct walks *walks_new(_Atomic uint8_t tries[WALK_SLOTS], struct function_names *names)
{
	struct walks *walks = xcalloc(1, sizeof(*walks));

	walks->tries = tries;
	walks->names = names;
	return walks;
}

static void release(struct input *input)
{
	if (--input->users)
		return;
	scenario_free(&input->scenario);
	free(input);
}

void walks_free(struct walks *walks)
{
	for (size_t i = 0; i < walks->count; i++)
		release(walks->steps[i].input);
	free(walks->steps);
	free(walks);
}

/* A worker's stack does not show that it serves a user inside the kernel, so the op is added. */
static uint64_t origin_in(const struct scenario *scenario, const struct fault_point *point)
{
	const struct call *call = &scenario->calls[point->call];
	bool serves_user = point->kind == FAULT_KWORK && kernel_users_have_op(call_op(call));

	return (uint64_t)(serves_user ? call->op + 1 : 0) << 40 |
	       (uint64_t)fault_point_origin(point) << 8 | point->kind;
}

static uint32_t key_of(uint64_t origin, enum reason reason, uint64_t path)
{
	return (uint32_t)(hash_number(origin << 8 | reason, path) % WALK_SLOTS);
}

static uint32_t line_key_of(uint64_t origin, enum line_count count)
{
	return (uint32_t)(hash_number(origin >> 24, (origin & UINT8_MAX) << 8 | count) %
			  WALK_SLOTS);
}

static bool is_allocation(enum fault_kind kind)
{
	return kind == FAULT_KALLOC || kind == FAULT_KWORK;
}

static bool is_walked(enum fault_kind kind)
{
	return is_allocation(kind) || kind == FAULT_KPAGE || kind == FAULT_COPYOUT ||
	       kind == FAULT_SIGNAL;
}

static bool is_costly(const struct scenario *scenario)
{
	return !scenario_can_run_warm(scenario) || !(scenario_flags(scenario) & OP_WARMS);
}

static const char *site_of(struct function_names *names, const struct fault_point *point)
{
	return point->place ? function_names_at(names, point->place) : "";
}

/* In a long call a point's number varies from run to run, so it is counted within its function. */
static struct fault fault_at(struct function_names *names, const struct report *report,
			     const struct fault_point *point)
{
	struct fault fault = { .kind = point->kind, .target = point->nth };
	const char *site = site_of(names, point);

	if (!*site || !fault_set_site(&fault, site))
		return fault;
	fault.target = 0;
	for (const struct fault_point *at = report->points; at <= point; at++)
		fault.target += at->call == point->call && at->kind == point->kind &&
				streq(site_of(names, at), site);
	return fault;
}

static bool queue(struct walks *walks, struct input *input, const struct fault_point *point,
		  enum reason reason, uint64_t path)
{
	uint64_t origin = origin_in(&input->scenario, point);
	uint32_t key = key_of(origin, reason, path);

	if (walks->is_queued[key] || walks->tries[key] >= MOST_TRIES)
		return false;
	walks->is_queued[key] = true;

	struct fault fault = fault_at(walks->names, walks->offered, point);

	fault.sticky = reason == STICKY;
	*APPEND(walks->steps, walks->count) = (struct step){
		.input = input,
		.call = point->call,
		.fault = fault,
		.reason = reason,
		.key = key,
		.findings_key = line_key_of(origin, LINE_FINDINGS),
		.opens_line = reason == NEW_ORIGIN &&
			      !atomic_exchange(&walks->tries[line_key_of(origin, LINE_QUEUED)], 1),
		.turn = input->users++,
	};
	return true;
}

/* The points of one call and kind: how many have each origin, and how many there are in all. */
struct tally {
	uint16_t rounds[TALLY_SLOTS], passed[TALLY_SLOTS];
	uint16_t totals[TALLY_SLOTS];
};

static size_t round_slot(const struct fault_point *point)
{
	return hash_number((uint64_t)point->call << 8 | point->kind, fault_point_origin(point)) %
	       TALLY_SLOTS;
}

static size_t total_slot(const struct fault_point *point)
{
	return ((size_t)point->call * FAULT_KINDS + point->kind) % TALLY_SLOTS;
}

static void offer_point(struct walks *walks, struct input *input, const struct fault_point *point,
			struct tally *tally)
{
	uint64_t origin = origin_in(&input->scenario, point);
	unsigned int round = ++tally->passed[round_slot(point)];
	uint8_t *other_paths = &walks->other_paths[key_of(origin, NEW_ORIGIN, 0)];
	/* The number of background allocations varies with timing alone. */
	uint64_t path =
		(uint64_t)(point->kind == FAULT_KWORK ? 0 : tally->totals[total_slot(point)])
			<< 16 |
		input->scenario.calls[point->call].op;

	if (round > 1) {
		if (round == 2 || round == tally->rounds[round_slot(point)])
			queue(walks, input, point, round == 2 ? SECOND_ROUND : LAST_ROUND, 0);
		return;
	}
	if (is_allocation(point->kind))
		queue(walks, input, point, STICKY, 0);
	if (queue(walks, input, point, NEW_ORIGIN, 0))
		walks->tries[key_of(origin, OTHER_PATH, path)] = MOST_TRIES;
	else if (*other_paths < MOST_OTHER_PATHS)
		*other_paths += queue(walks, input, point, OTHER_PATH, path);
}

void walks_offer(struct walks *walks, const struct scenario *scenario, const struct report *report)
{
	if (!report->head.has_edges)
		return;

	struct input *input = xcalloc(1, sizeof(*input));
	bool costly = is_costly(scenario);
	auto_free struct tally *tally = xcalloc(1, sizeof(*tally));
	size_t undisturbed = scenario->count;

	/* The steps leave out the input's own faults, so only the calls before those are alike. */
	*input = (struct input){ .scenario = scenario_copy(scenario), .users = 1 };
	for (size_t i = scenario->count; i-- > 0;) {
		if (report->calls[i].fired)
			undisturbed = i;
		input->scenario.calls[i].fault_count = 0;
	}
	input->costly = is_costly(&input->scenario);
	walks->offered = report;
	for (size_t i = 0; i < report->head.point_count; i++) {
		tally->rounds[round_slot(&report->points[i])]++;
		tally->totals[total_slot(&report->points[i])]++;
	}
	for (size_t i = 0; i < report->head.point_count; i++) {
		const struct fault_point *point = &report->points[i];
		uint32_t flags = call_op(&scenario->calls[point->call])->flags;

		/* If the op can also run in a warm process, wait for an input in which it does. */
		if (is_walked(point->kind) && point->call < undisturbed &&
		    !(flags & OP_NO_FAULTS) &&
		    (!costly || (flags & (OP_FRESH | OP_DISTURBS | OP_REVOKES))))
			offer_point(walks, input, point, tally);
	}
	release(input);
}

static bool goes_before(const struct walks *walks, const struct step *a, const struct step *b)
{
	if (a->reason != b->reason)
		return a->reason < b->reason;
	if (a->input->costly != b->input->costly)
		return walks->spent[a->input->costly] < walks->spent[b->input->costly];
	if (a->opens_line != b->opens_line)
		return a->opens_line;
	return a->turn < b->turn;
}

static struct step take_most_urgent(struct walks *walks)
{
	struct step *first = walks->steps;

	for (size_t i = 1; i < walks->count; i++)
		if (goes_before(walks, &walks->steps[i], first))
			first = &walks->steps[i];

	struct step step = *first;

	*first = walks->steps[--walks->count];
	walks->is_queued[step.key] = false;
	return step;
}

bool walks_next(struct walks *walks, struct scenario *scenario)
{
	while (walks->count) {
		struct step step = take_most_urgent(walks);
		uint8_t tries = walks->tries[step.findings_key] < MOST_FINDINGS ?
					walks->tries[step.key] :
					MOST_TRIES;

		if (tries < MOST_TRIES) {
			walks->tries[step.key] = step.reason == NEW_ORIGIN ? tries + 1 : MOST_TRIES;
			walks->is_stepping = true;
			walks->findings_key = step.findings_key;
			walks->was_costly = step.input->costly;
			*scenario = scenario_copy(&step.input->scenario);
			scenario->calls[step.call].faults[0] = step.fault;
			scenario->calls[step.call].fault_count = 1;
		}
		release(step.input);
		if (tries < MOST_TRIES)
			return true;
	}
	return false;
}

void walks_note_fired(struct walks *walks, const struct scenario *scenario,
		      const struct report *report, bool had_finding)
{
	/* A kernel that has died reports no fault as fired. */
	if (had_finding && walks->is_stepping)
		walks->tries[walks->findings_key]++;
	if (report->head.fired_count != 1)
		return;

	uint64_t origin = origin_in(scenario, &report->fired->point);

	/* The finding may be another call's, so only a step of a walk settles the origin then. */
	if (had_finding && !walks->is_stepping)
		return;
	walks->tries[key_of(origin, NEW_ORIGIN, 0)] = MOST_TRIES;
	if (had_finding)
		walks->tries[key_of(origin, STICKY, 0)] = MOST_TRIES;
}

void walks_charge(struct walks *walks, micros cost)
{
	walks->spent[walks->was_costly] += cost;
	walks->is_stepping = false;
}
