#include <ctype.h>

#include "guest/exec/execution.h"
#include "guest/exec/executor.h"
#include "guest/exec/library.h"
#include "guest/oracle/settle.h"
#include "inject/blocks.h"

static struct census footprint;
static bool proving;

static bool has_entries(const struct ledger *ledger, unsigned int with, unsigned int without)
{
	for (size_t i = 0; i < ledger->count; i++)
		if ((ledger->entries[i].item.traits & (with | without)) == with)
			return true;
	return false;
}

static void report_entry(struct execution *execution, const struct ledger_entry *entry,
			 bool by_design)
{
	struct leak leak = { .item = entry->item,
			     .born = entry->born,
			     .in_background = entry->in_background,
			     .level = LEAK_IN_PROCESS };

	if (by_design || execution->excused || ((leak.item.traits & ORACLE_PAST_EXIT) && !proving))
		leak.level = LEAK_EXCUSED;
	else if (entry->unloads < library_unload_count())
		leak.level = LEAK_PAST_UNLOAD;
	report_add_leak(execution->report, &leak);
}

static bool has_lost_objects(const struct execution *execution)
{
	for (size_t i = 0; i < execution->scenario.count; i++)
		if (execution->objects->at[i].life == LIFE_LOST)
			return true;
	return false;
}

/* Reports the objects that closing their containers would hide. */
static void look_early(struct execution *execution, bool patient)
{
	bool expected = execution->excused || has_lost_objects(execution);
	micros span = patient && !expected ? SECONDS(1) : MILLISECONDS(50);
	struct settling settling = settling_for(span);
	struct ledger *ledger = execution->ledger;

	execution_announce(execution, NO_CALL, NO_CALL, (uint32_t)(span / 1000));
	while (has_entries(ledger, ORACLE_EARLY, 0) && settle_further(&settling))
		ledger_update(ledger, NO_CALL, library_unload_count());
	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->entries[i].item.traits & ORACLE_EARLY)
			report_entry(execution, &ledger->entries[i], false);
}

/* Numbers in a name, such as a socket's inode, differ from one process to the next. */
static bool same_sort(const struct item *a, const struct item *b)
{
	const char *left = a->what, *right = b->what;

	for (;; left++, right++) {
		while (isdigit((unsigned char)*left))
			left++;
		while (isdigit((unsigned char)*right))
			right++;
		if (*left != *right || !*left)
			return *left == *right && streq(a->resource, b->resource);
	}
}

/* Of several alike, which one is the library's own? Lower is likelier. */
static int design_rank(const struct execution *execution, const struct ledger_entry *entry)
{
	if (entry->born == NO_CALL)
		return 0;

	const struct op *op = call_op(&execution->scenario.calls[entry->born]);
	bool from_cm = op->family->library && streq(op->family->library, LIBRDMACM);
	bool still_there = execution->objects->at[entry->born].life == LIFE_LOST ||
			   execution->objects->at[entry->born].life == LIFE_HELD;

	if (op->flags & OP_WARMS)
		return 0;
	return 1 + 4 * still_there + 2 * !from_cm + !!execution->report->calls[entry->born].fired;
}

/* A context and its descriptors appear in one call. */
static bool joins_marked(const struct ledger *ledger, const bool *marks,
			 const struct ledger_entry *entry)
{
	for (size_t i = 0; i < ledger->count; i++)
		if (marks[i] && ledger->entries[i].born == entry->born &&
		    !same_sort(&ledger->entries[i].item, &entry->item))
			return true;
	return false;
}

static void mark_by_design(const struct execution *execution, const struct item *kept, bool *marks)
{
	const struct ledger *ledger = execution->ledger;
	int best_rank = INT32_MAX;
	bool *best = NULL;

	for (size_t i = 0; i < ledger->count; i++) {
		const struct ledger_entry *entry = &ledger->entries[i];

		if (marks[i] || !same_sort(&entry->item, kept))
			continue;

		int rank = design_rank(execution, entry) +
			   16 * (entry->unloads < library_unload_count());

		if (rank < best_rank || (rank == best_rank && joins_marked(ledger, marks, entry))) {
			best_rank = rank;
			best = &marks[i];
		}
	}
	if (best)
		*best = true;
}

/*
 * After a warm-up the libraries hold exactly what they keep by design, however much of it
 * the scenario had made them take. Whatever exceeds that is a leak.
 */
static void look_finally(struct execution *execution)
{
	const struct ledger *ledger = execution->ledger;

	/* What an unloaded library leaves on the heap is part of the leak that its devices show. */
	if (!execution->excused && !library_unload_count())
		oracles_report_late(execution->report);
	if (has_entries(ledger, 0, ORACLE_PAST_EXIT) && !execution->excused && !proving)
		execution_warm_up(execution);
	execution_announce(execution, NO_CALL, NO_CALL, 0);

	auto_free bool *by_design = xcalloc(ledger->count, sizeof(*by_design));

	for (size_t i = 0; !proving && i < footprint.count; i++)
		mark_by_design(execution, &footprint.items[i], by_design);
	for (size_t i = 0; i < ledger->count; i++)
		if (!(ledger->entries[i].item.traits & ORACLE_EARLY))
			report_entry(execution, &ledger->entries[i], by_design[i]);
}

void executor_run_fresh(struct wire *wire)
{
	struct ledger ledger;
	struct execution execution = execution_begin(wire, &ledger);

	uint64_t before[MOST_ORACLES] = { 0 }, after[MOST_ORACLES] = { 0 };

	proving = wire->request.flags & REQUEST_PROVE;
	if (!(wire->request.flags & REQUEST_QUICK))
		blocks_keep_stacks();
	if (proving)
		oracles_each_digest(before);
	ledger_open(&ledger, &execution.scenario);
	execution_run_calls(&execution);
	execution_release(&execution, false);
	look_early(&execution, !(wire->request.flags & REQUEST_QUICK));
	execution_release(&execution, true);
	if (proving)
		oracles_each_digest(after);
	for (unsigned int i = 0; proving && i < MOST_ORACLES; i++)
		wire->report.head.digests_changed |= before[i] != after[i] ? BIT(i) : 0;
	look_finally(&execution);
	wire->report.head.ending = ENDING_DONE;
	exit(0);
}

void executor_measure_footprint(struct wire *wire)
{
	struct ledger ledger;
	struct execution execution = execution_begin(wire, &ledger);

	ledger_open(&ledger, &execution.scenario);
	if (execution_warm_up(&execution))
		wire->report.head.ending = ENDING_DONE;
	for (size_t i = 0; i < ledger.count; i++)
		report_entry(&execution, &ledger.entries[i], true);
	exit(0);
}

void executor_learn_footprint(const struct report *report)
{
	/* Contexts go first, so that each of the rest can be matched with one. */
	for (unsigned int kernel = ORACLE_KERNEL, pass = 0; pass < 2; pass++, kernel = 0)
		for (size_t i = 0; i < report->head.leak_count; i++)
			if ((report->leaks[i].item.traits & (ORACLE_KERNEL | ORACLE_PAST_EXIT)) ==
			    kernel)
				*APPEND(footprint.items, footprint.count) = report->leaks[i].item;
}
