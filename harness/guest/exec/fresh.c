/* The executor that runs one scenario in a new process, and names what is left. */
#include "guest/exec/execution.h"
#include "guest/exec/executor.h"
#include "guest/exec/footprint.h"
#include "guest/oracle/keepers.h"
#include "guest/runtime/library.h"
#include "guest/exec/origin.h"
#include "guest/oracle/heap.h"
#include "guest/oracle/settle.h"
#include "inject/blocks.h"
#include "inject/command.h"
#include "wire/resource.h"

static bool proving;

static enum leak_level level_of(const struct execution *execution, const struct ledger_entry *entry,
				bool by_design, int64_t keeper)
{
	if (by_design)
		return entry->unloads < library_unload_count() ? LEAK_PAST_UNLOAD : LEAK_EXCUSED;
	if ((keeper != NO_HANDLE && !execution->objects->at[keeper].forgotten) ||
	    ((entry->item.traits & ORACLE_PAST_EXIT) && !proving))
		return LEAK_EXCUSED;
	return LEAK_IN_PROCESS;
}

static void report_entry(struct execution *execution, const struct ledger_entry *entry,
			 bool by_design)
{
	const struct objects *objects = execution->objects;
	int64_t keeper = by_design ? NO_HANDLE : keeper_of_entry(objects, entry);
	const struct leak leak = {
		.item = entry->item,
		.born = entry->born,
		.level = (uint8_t)level_of(execution, entry, by_design, keeper),
		.in_background = entry->in_background,
		.is_kept = keeper != NO_HANDLE && objects->at[keeper].forgotten,
		.kept_by = (int32_t)keeper,
		.unreleased =
			entry->born != NO_CALL &&
			object_remains(&objects->at[objects_subject(objects, (size_t)entry->born)]),
		.refused = resource_of(&entry->item)->kernel_offers && command_refusals().cm,
	};

	report_add_leak(execution->report, &leak);
}

static void find_causes(struct execution *execution, unsigned int early)
{
	execution->report->head.excused = keepers_assign(execution->objects);
	origins_settle(execution->ledger, execution->objects, early);
}

static bool has_unexplained_objects(struct execution *execution)
{
	const struct ledger *ledger = execution->ledger;

	find_causes(execution, ORACLE_EARLY);
	for (size_t i = 0; i < ledger->count; i++)
		if ((ledger->entries[i].item.traits & ORACLE_EARLY) &&
		    keeper_of_entry(execution->objects, &ledger->entries[i]) == NO_HANDLE)
			return true;
	return false;
}

/* Reports the objects that closing their containers would hide, or has hidden. */
static void look_early(struct execution *execution)
{
	micros span = execution->patient ? SECONDS(1) : MILLISECONDS(50);
	struct settling settling = settling_for(span);
	struct ledger *ledger = execution->ledger;

	execution_announce(execution, NO_CALL, NO_CALL, (uint32_t)(span / 1000));
	while (has_unexplained_objects(execution) && settle_further(&settling))
		ledger_update(ledger, NO_CALL, library_unload_count());
	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->entries[i].item.traits & ORACLE_EARLY)
			report_entry(execution, &ledger->entries[i], false);
	for (const struct ledger_entry *entry = ledger->reaped;
	     entry < ledger->reaped + ledger->reaped_count; entry++) {
		/* Ids of requests and mere counts may have been put down to the wrong call. */
		bool is_sure = !entry->item.counter && !resource_of(&entry->item)->kernel_offers;

		if (is_sure || execution->objects->at[entry->born].forgotten)
			report_entry(execution, entry, false);
	}
}

static bool process_holds_more(const struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->count; i++)
		if (!(ledger->entries[i].item.traits & ORACLE_PAST_EXIT))
			return true;
	return false;
}

/* The default PD's memory belongs to no handle, so it is excused through the call that made it. */
static void excuse_unasked(struct execution *execution)
{
	const struct ledger *ledger = execution->ledger;
	struct objects *objects = execution->objects;

	for (const struct ledger_entry *entry = ledger->entries;
	     entry < ledger->entries + ledger->count; entry++) {
		if (entry->born == NO_CALL || resource_of(&entry->item)->kernel_offers ||
		    !item_is_unasked(&entry->item, call_op(&objects->scenario->calls[entry->born])))
			continue;

		int64_t keeper = keeper_of_entry(objects, entry);

		objects->at[entry->born].made_excused |=
			keeper != NO_HANDLE && objects->at[keeper].excused &&
			(objects->at[keeper].release == RELEASE_DONE ||
			 objects->at[keeper].release == RELEASE_REFUSED);
	}
}

/*
 * After a warm-up the libraries hold exactly what they keep by design, however much of it
 * the scenario had made them take. Whatever exceeds that is a leak.
 */
static void look_finally(struct execution *execution)
{
	const struct ledger *ledger = execution->ledger;

	execution_announce(execution, NO_CALL, NO_CALL, 0);
	find_causes(execution, 0);
	excuse_unasked(execution);
	heap_consult(execution->objects);
	oracles_report_late(execution->report);

	/* Opening a device that is being removed would hold its removal up. */
	bool warmed_up = process_holds_more(ledger) && !execution->removals && !proving &&
			 execution_warm_up(execution);
	auto_free bool *by_design = xcalloc(ledger->count, sizeof(*by_design));

	execution_announce(execution, NO_CALL, NO_CALL, 0);
	if (!proving)
		footprint_mark(execution, warmed_up, by_design);
	for (size_t i = 0; i < ledger->count; i++)
		if (!(ledger->entries[i].item.traits & ORACLE_EARLY))
			report_entry(execution, &ledger->entries[i], by_design[i]);
	execution->report->head.counted = ledger->counted;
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
	look_early(&execution);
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
