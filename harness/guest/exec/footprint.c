#include "guest/exec/footprint.h"

#include <ctype.h>

#include "guest/exec/executor.h"
#include "guest/runtime/library.h"
#include "wire/resource.h"

static struct census footprint;

/* The search for one copy of the footprint among the entries of one load of the library. */
struct search {
	const struct execution *execution;
	bool *marks;
	unsigned int unloads;
	/* The library may hold only part of its footprint, so a leak could fill the rest. */
	bool is_partial;
};

/* Of several alike, which entry is the library's own? The likeliest come first. */
enum likelihood {
	LIKELY_WARM_UP,
	LIKELY_LIBRDMACM,
	LIKELY_LIBRDMACM_IN_FAULT,
	LIKELY_OTHER_CALL,
	LIKELY_KEPT_BY_LIBRDMACM,
	LIKELY_KEPT_BY_OTHER_CALL,
	LIKELY_NOT,
};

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

static enum likelihood likelihood_of(const struct search *search, const struct ledger_entry *entry)
{
	if (entry->born == NO_CALL)
		return LIKELY_WARM_UP;

	const struct execution *execution = search->execution;
	const struct op *op = call_op(&execution->scenario.calls[entry->born]);
	const struct object *object = &execution->objects->at[entry->born];
	bool remains = object_exists(object) || object->excused;

	if (op->flags & OP_WARMS)
		return LIKELY_WARM_UP;
	if (op_calls_librdmacm(op) && remains)
		return LIKELY_KEPT_BY_LIBRDMACM;
	if (op_calls_librdmacm(op))
		return call_met_failure(&execution->scenario.calls[entry->born],
					&execution->report->calls[entry->born]) ?
			       LIKELY_LIBRDMACM_IN_FAULT :
			       LIKELY_LIBRDMACM;
	/* Another call's entry can be librdmacm's only if one of its threads was at work then. */
	if (object->forgotten || (search->is_partial && !entry->is_guess && !entry->in_background))
		return LIKELY_NOT;
	return remains ? LIKELY_KEPT_BY_OTHER_CALL : LIKELY_OTHER_CALL;
}

/* A device context shows as a kernel object, the device's descriptor and an event descriptor. */
enum part {
	PART_CONTEXT,
	PART_DEVICE_FD,
	PART_EVENT_FD,
	PART_NONE,
};

static enum part part_of(const struct item *item)
{
	if (resource_of(item)->traits & RESOURCE_CONTEXT)
		return PART_CONTEXT;
	if (!item_may_be_of_context(item))
		return PART_NONE;
	return strstr(item->what, "/uverbs") ? PART_DEVICE_FD : PART_EVENT_FD;
}

/* Whether more of the part before @part are marked than of @part. @peer limits it to one call. */
static bool has_room(const struct search *search, enum part part, const struct ledger_entry *peer)
{
	const struct ledger *ledger = search->execution->ledger;
	int room = 0;

	for (size_t i = 0; i < ledger->count; i++) {
		const struct ledger_entry *entry = &ledger->entries[i];

		if (!search->marks[i] || (peer && entry->born != peer->born))
			continue;
		room += part_of(&entry->item) + 1 == part;
		room -= part_of(&entry->item) == part;
	}
	return room > 0;
}

static void mark_one(const struct search *search, const struct item *kept)
{
	const struct ledger *ledger = search->execution->ledger;
	enum part part = part_of(kept);
	enum likelihood likeliest = LIKELY_NOT;
	bool best_completes = false, *best = NULL;

	/* A completion channel looks just like a context's event descriptor. */
	if (part == PART_EVENT_FD && !has_room(search, part, NULL))
		return;
	for (size_t i = 0; i < ledger->count; i++) {
		const struct ledger_entry *entry = &ledger->entries[i];

		if (search->marks[i] || entry->unloads != search->unloads ||
		    !same_sort(&entry->item, kept))
			continue;

		enum likelihood likelihood = likelihood_of(search, entry);
		/* All parts of a context usually appear in one call. */
		bool completes = part != PART_NONE && has_room(search, part, entry);

		if (likelihood != LIKELY_NOT &&
		    (completes == best_completes ? likelihood < likeliest : completes)) {
			likeliest = likelihood;
			best_completes = completes;
			best = &search->marks[i];
		}
	}
	if (best)
		*best = true;
}

/*
 * When librdmacm finds a device replaced, it keeps the old context for as long as an id uses it.
 * A fault in reading the device list can make a device look replaced, too.
 */
static unsigned int count_replacements(const struct execution *execution)
{
	unsigned int faults = execution->report->head.fired_count;

	for (size_t i = 0; faults && i < execution->scenario.count; i++)
		if (execution->objects->at[i].keeper != NO_HANDLE &&
		    op_calls_librdmacm(call_op(&execution->scenario.calls[i])))
			return execution->removals + faults;
	return execution->removals;
}

void footprint_mark(const struct execution *execution, bool warmed_up, bool *marks)
{
	unsigned int replacements = count_replacements(execution);

	for (unsigned int unloads = 0; unloads <= library_unload_count(); unloads++) {
		struct search search = { execution, marks, unloads,
					 !warmed_up || unloads < library_unload_count() };

		for (size_t i = 0; i < footprint.count; i++)
			mark_one(&search, &footprint.items[i]);
		search.is_partial = true;
		for (size_t i = 0; i < replacements * footprint.count; i++)
			if (part_of(&footprint.items[i % footprint.count]) != PART_NONE)
				mark_one(&search, &footprint.items[i % footprint.count]);
	}
}

void executor_learn_footprint(const struct report *report)
{
	/* In the order of the parts, so that each can be matched with the one before it. */
	for (enum part part = PART_CONTEXT; part <= PART_NONE; part++)
		for (const struct leak *leak = report->leaks;
		     leak < report->leaks + report->head.leak_count; leak++)
			if (part_of(&leak->item) == part && !(leak->item.traits & ORACLE_PAST_EXIT))
				*APPEND(footprint.items, footprint.count) = leak->item;
}
