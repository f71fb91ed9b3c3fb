#include "guest/oracle/keepers.h"

#include "guest/runtime/library.h"
#include "wire/resource.h"

static bool keep(struct object *object, int64_t keeper)
{
	if (object->keeper != NO_HANDLE || keeper == NO_HANDLE)
		return false;
	object->keeper = keeper;
	return true;
}

/* The kernel does not say what keeps an object busy, so any kept object of its context may. */
static int64_t keeper_in_context(const struct objects *objects, intptr_t context)
{
	for (size_t i = 0; i < objects->scenario->count; i++)
		if (objects->at[i].keeper != NO_HANDLE && objects->at[i].context == context)
			return objects->at[i].keeper;
	return NO_HANDLE;
}

/* Passes keepers between one object and those next to it. True if that changed any. */
static bool spread_around(struct objects *objects, struct object *object)
{
	bool changed = false;

	if (object->life != LIFE_NONE && object->owner != NO_HANDLE &&
	    object->release == RELEASE_UNTRIED)
		changed |= keep(object, objects->at[object->owner].keeper);
	if (object->release == RELEASE_REFUSED && object->keeper == NO_HANDLE)
		changed |= keep(object, keeper_in_context(objects, object->context));
	for (size_t i = 0; i < object->hold_count; i++) {
		struct object *held = &objects->at[object->holds[i]];

		if (object->release == RELEASE_FORBIDDEN)
			changed |= keep(object, held->keeper);
		changed |= keep(held, object->keeper);
	}
	return changed;
}

static void spread(struct objects *objects)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = objects->scenario->count; i-- > 0;)
			changed |= spread_around(objects, &objects->at[i]);
	}
}

uint32_t keepers_assign(struct objects *objects)
{
	struct object *at = objects->at;
	size_t count = objects->scenario->count;
	uint32_t excused = 0;

	for (size_t i = 0; i < count; i++)
		at[i].keeper = at[i].forgotten || at[i].excused ? (int64_t)i : NO_HANDLE;
	spread(objects);
	/* The library cannot be blamed for what it was never asked to release. */
	for (size_t i = 0; i < count; i++)
		if (at[i].release == RELEASE_FORBIDDEN)
			keep(&at[i], (int64_t)i);
	spread(objects);
	for (size_t i = 0; i < count; i++)
		excused += at[i].keeper != NO_HANDLE && !at[at[i].keeper].forgotten;
	return excused;
}

int64_t keeper_of_call(const struct objects *objects, int32_t index)
{
	return index == NO_CALL ? NO_HANDLE :
				  objects->at[objects_subject(objects, (size_t)index)].keeper;
}

/* Whether @entry may be part of what call @maker made, though it appeared during another call. */
static bool may_be_part_of(const struct objects *objects, const struct ledger_entry *entry,
			   size_t maker)
{
	const struct op *made_by = call_op(&objects->scenario->calls[maker]);
	const struct op *op =
		entry->born == NO_CALL ? NULL : call_op(&objects->scenario->calls[entry->born]);
	const struct resource *resource = resource_of(&entry->item);

	if (!made_by->makes || (made_by->makes->flags & KIND_CONTAINER))
		return false;
	/* A user inside the kernel makes objects whenever it likes. */
	if (made_by->flags & OP_REVOKES)
		return (entry->item.traits & ORACLE_KERNEL) && !resource_is_made_by(resource, op);
	if (!op_calls_librdmacm(made_by))
		return false;
	/* A peer's request waits in the kernel until its listener's channel is read. */
	if (resource->kernel_offers)
		return (!op || item_is_unasked(&entry->item, op) || entry->in_background) &&
		       strstr(resource->kinds, made_by->makes->name);
	if (item_is_unasked(&entry->item, op))
		return true;
	/* All rsockets share the library's threads, and those threads' descriptors. */
	return streq(made_by->makes->name, "rsocket") &&
	       (!op || entry->in_background ||
		(op->family == made_by->family && !(entry->item.traits & ORACLE_EARLY)));
}

int64_t keeper_of_entry(const struct objects *objects, const struct ledger_entry *entry)
{
	int64_t own = keeper_of_call(objects, entry->born), excused = NO_HANDLE;

	if (own != NO_HANDLE &&
	    (objects->at[own].forgotten || !resource_of(&entry->item)->kernel_offers))
		return own;
	/* In doubt a forgotten object goes first, so that no excuse can hide it. */
	for (size_t i = 0; i < objects->scenario->count; i++) {
		int64_t keeper = objects->at[i].keeper;

		if (keeper == NO_HANDLE ||
		    (excused != NO_HANDLE && !objects->at[keeper].forgotten) ||
		    !may_be_part_of(objects, entry, i))
			continue;
		if (objects->at[keeper].forgotten)
			return keeper;
		excused = keeper;
	}
	return own != NO_HANDLE ? own : excused;
}
