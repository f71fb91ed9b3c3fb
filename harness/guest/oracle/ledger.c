#include "guest/oracle/ledger.h"

#include "inject/user.h"

void ledger_open(struct ledger *ledger, const struct scenario *scenario)
{
	*ledger = (struct ledger){ .scenario = scenario, .baseline = oracles_census(0) };
}

/* The object that a call is about: what it makes, or else its first handle. */
static int64_t subject_of(const struct ledger *ledger, int32_t index)
{
	if (index == NO_CALL)
		return NO_HANDLE;

	const struct call *call = &ledger->scenario->calls[index];

	return op_gives_handle(call_op(call)) ? index : call_handle(call, 0);
}

/*
 * Of a counted sort the last always seems to go. It is likelier that call @now dropped the
 * first one that its own object had taken, so the two exchange their origins.
 */
static void correct_origin(struct ledger *ledger, const struct ledger_entry *gone, int32_t now)
{
	int64_t subject = subject_of(ledger, now);
	const struct ledger_entry *first = subject_of(ledger, gone->born) == subject ? gone : NULL;
	struct ledger_entry *survivor = NULL;

	for (size_t i = 0; gone->item.counter && subject != NO_HANDLE && i < ledger->count; i++) {
		struct ledger_entry *entry = &ledger->entries[i];

		if (entry->item.counter == gone->item.counter &&
		    subject_of(ledger, entry->born) == subject &&
		    (!first || entry->born < first->born))
			first = survivor = entry;
	}
	if (survivor)
		survivor->born = gone->born;
}

void ledger_update(struct ledger *ledger, int32_t born, unsigned int unloads)
{
	auto_census now = oracles_census(0);
	auto_free struct ledger_entry *old = ledger->entries;
	size_t old_count = ledger->count, next = 0;
	bool in_background = ledger->background_commands != user_background_commands();

	ledger->background_commands = user_background_commands();
	ledger->entries = xcalloc(now.count, sizeof(*ledger->entries));
	ledger->count = 0;
	for (const struct item *item = now.items; item < now.items + now.count; item++) {
		while (next < old_count && old[next].item.key < item->key)
			next++;
		if (next < old_count && old[next].item.key == item->key)
			ledger->entries[ledger->count++] = old[next];
		else if (!census_contains(&ledger->baseline, item->key))
			ledger->entries[ledger->count++] =
				(struct ledger_entry){ *item, born, unloads, in_background };
	}
	for (size_t i = 0; i < old_count; i++)
		if (!census_contains(&now, old[i].item.key))
			correct_origin(ledger, &old[i], born);
}
