#include "guest/oracle/ledger.h"

#include "inject/user.h"
#include "wire/resource.h"

/* In items listed. A scenario of the length that the fuzzer writes never uses the first up. */
#define FIRST_ALLOWANCE 65536
#define ALLOWANCE_A_CALL 32

void ledger_open(struct ledger *ledger, const struct scenario *scenario)
{
	*ledger = (struct ledger){
		.scenario = scenario,
		.baseline = oracles_census(0),
		.racer = NO_CALL,
		.closing = NO_HANDLE,
		.first_unseen = NO_CALL,
		.last_unseen = NO_CALL,
		.allowance = FIRST_ALLOWANCE,
	};
}

/* The object that a call is about: what it makes, or else its first handle. */
static int64_t subject_of(const struct ledger *ledger, int32_t index)
{
	if (index == NO_CALL)
		return NO_HANDLE;

	const struct call *call = &ledger->scenario->calls[index];

	return op_gives_handle(call_op(call)) ? index : call_handle(call, 0);
}

/* Whether a call about @subject could have dropped @entry. */
static bool is_within(const struct ledger *ledger, const struct ledger_entry *entry,
		      int64_t subject)
{
	return subject_of(ledger, entry->born) == subject ||
	       (subject == ledger->closing && entry->born != NO_CALL &&
		scenario_depends(ledger->scenario, (size_t)entry->born, (size_t)subject));
}

/*
 * References are only counted, so we cannot tell which one was dropped. Most likely call @now
 * dropped the first that its own object had taken, so that one takes over the origin of @gone.
 */
static void correct_origin(struct ledger *ledger, const struct ledger_entry *gone, int32_t now)
{
	int64_t subject = subject_of(ledger, now);

	if (!gone->item.counter || subject == NO_HANDLE)
		return;

	const struct ledger_entry *first = is_within(ledger, gone, subject) ? gone : NULL;
	struct ledger_entry *survivor = NULL;

	for (size_t i = 0; i < ledger->count; i++) {
		struct ledger_entry *entry = &ledger->entries[i];

		if (entry->item.counter == gone->item.counter &&
		    (!first || entry->born < first->born) && is_within(ledger, entry, subject))
			first = survivor = entry;
	}
	if (survivor) {
		survivor->born = gone->born;
		survivor->earliest = gone->earliest;
	}
}

static void note_if_reaped(struct ledger *ledger, const struct ledger_entry *gone)
{
	if (ledger->closing == NO_HANDLE || !(gone->item.traits & ORACLE_EARLY) ||
	    gone->born == NO_CALL || gone->earliest != gone->born || gone->in_background)
		return;
	if (resource_is_made_by(resource_of(&gone->item),
				call_op(&ledger->scenario->calls[gone->born])) &&
	    scenario_depends(ledger->scenario, (size_t)gone->born, (size_t)ledger->closing))
		*APPEND(ledger->reaped, ledger->reaped_count) = *gone;
}

static int32_t earliest_maker(const struct ledger *ledger, int32_t born)
{
	int32_t earliest = born;

	if (ledger->first_unseen != NO_CALL)
		earliest = MIN(earliest, ledger->first_unseen);
	return ledger->racer == NO_CALL ? earliest : MIN(earliest, ledger->racer);
}

void ledger_update(struct ledger *ledger, int32_t born, unsigned int unloads)
{
	auto_census now = oracles_census(0);
	auto_free struct ledger_entry *old = ledger->entries;
	size_t old_count = ledger->count, next = 0;
	bool is_current = ledger->first_unseen == NO_CALL;
	struct ledger_entry added = {
		.born = born,
		.earliest = earliest_maker(ledger, born),
		.unloads = unloads,
		.in_background = ledger->background_commands != user_background_commands(),
	};

	ledger->counted += now.count;
	ledger->first_unseen = ledger->last_unseen = NO_CALL;
	ledger->background_commands = user_background_commands();
	ledger->entries = xcalloc(now.count, sizeof(*ledger->entries));
	ledger->count = 0;
	for (const struct item *item = now.items; item < now.items + now.count; item++) {
		while (next < old_count && old[next].item.key < item->key)
			next++;
		added.item = *item;
		if (next < old_count && old[next].item.key == item->key)
			ledger->entries[ledger->count++] = old[next];
		else if (!census_contains(&ledger->baseline, item->key))
			ledger->entries[ledger->count++] = added;
	}
	for (size_t i = 0; i < old_count; i++) {
		if (census_contains(&now, old[i].item.key))
			continue;
		correct_origin(ledger, &old[i], born);
		if (is_current)
			note_if_reaped(ledger, &old[i]);
	}
}

void ledger_note_call(struct ledger *ledger, int32_t call, unsigned int unloads)
{
	ledger->allowance += ALLOWANCE_A_CALL;
	if (call == NO_CALL || ledger->counted + ledger->count <= ledger->allowance) {
		ledger_update(ledger, call, unloads);
		return;
	}
	if (ledger->first_unseen == NO_CALL)
		ledger->first_unseen = call;
	ledger->last_unseen = call;
}

void ledger_catch_up(struct ledger *ledger, unsigned int unloads)
{
	if (ledger->first_unseen != NO_CALL)
		ledger_update(ledger, ledger->last_unseen, unloads);
}
