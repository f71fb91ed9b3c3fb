#include "guest/exec/footprint.h"

#include <ctype.h>

#include "guest/exec/executor.h"
#include "guest/exec/keepers.h"
#include "guest/exec/library.h"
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
		return execution->report->calls[entry->born].fired ? LIKELY_LIBRDMACM_IN_FAULT :
								     LIKELY_LIBRDMACM;
	/* Another call's entry can be librdmacm's only if one of its threads was at work then. */
	if (object->forgotten || (search->is_partial && !entry->is_guess && !entry->in_background))
		return LIKELY_NOT;
	return remains ? LIKELY_KEPT_BY_OTHER_CALL : LIKELY_OTHER_CALL;
}

/* A context and its descriptors appear in one call. Has a marked context still room for @entry? */
static bool completes_context(const struct search *search, const struct ledger_entry *entry)
{
	const struct ledger *ledger = search->execution->ledger;
	int room = 0;

	for (size_t i = 0; i < ledger->count; i++) {
		const struct ledger_entry *other = &ledger->entries[i];

		if (!search->marks[i] || other->born != entry->born)
			continue;
		room += !!(resource_of(&other->item)->traits & RESOURCE_CONTEXT);
		room -= same_sort(&other->item, &entry->item);
	}
	return room > 0;
}

static void mark_one(const struct search *search, const struct item *kept)
{
	const struct ledger *ledger = search->execution->ledger;
	bool needs_context = item_may_be_of_context(kept), best_completes = false, *best = NULL;
	enum likelihood likeliest = LIKELY_NOT;

	for (size_t i = 0; i < ledger->count; i++) {
		const struct ledger_entry *entry = &ledger->entries[i];

		if (search->marks[i] || entry->unloads != search->unloads ||
		    !same_sort(&entry->item, kept))
			continue;

		enum likelihood likelihood = likelihood_of(search, entry);
		bool completes = needs_context && completes_context(search, entry);

		if (likelihood == LIKELY_NOT ||
		    (search->is_partial && needs_context && !completes && !entry->is_guess &&
		     !entry->in_background))
			continue;
		if (completes == best_completes ? likelihood < likeliest : completes) {
			likeliest = likelihood;
			best_completes = completes;
			best = &search->marks[i];
		}
	}
	if (best)
		*best = true;
}

void footprint_mark(const struct execution *execution, bool warmed_up, bool *marks)
{
	for (unsigned int unloads = 0; unloads <= library_unload_count(); unloads++) {
		const struct search search = { execution, marks, unloads,
					       !warmed_up || unloads < library_unload_count() };

		/* librdmacm keeps the context of a removed device beside that of its successor. */
		for (unsigned int copy = 0; copy <= execution->removals; copy++)
			for (size_t i = 0; i < footprint.count; i++)
				mark_one(&search, &footprint.items[i]);
	}
}

static void learn(const struct report *report, unsigned int kernel_trait)
{
	for (size_t i = 0; i < report->head.leak_count; i++)
		if ((report->leaks[i].item.traits & (ORACLE_KERNEL | ORACLE_PAST_EXIT)) ==
		    kernel_trait)
			*APPEND(footprint.items, footprint.count) = report->leaks[i].item;
}

void executor_learn_footprint(const struct report *report)
{
	/* Contexts go first, so that each descriptor can be matched with one. */
	learn(report, ORACLE_KERNEL);
	learn(report, 0);
}
