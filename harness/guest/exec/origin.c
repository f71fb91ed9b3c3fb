#include "guest/exec/origin.h"

#include "guest/oracle/keepers.h"
#include "wire/resource.h"

/* How well a call fits as the creator of an entry that is left over. */
enum fit {
	FIT_NONE,
	/* The call is about an object that is kept. */
	FIT_KEPT,
	FIT_MAKES_SUCH,
	FIT_MAKES_SUCH_AND_REMAINS,
	/* The same, and no other entry of that resource has been put down to the call. */
	FIT_UNCLAIMED,
};

struct inquiry {
	const struct objects *objects;
	/* For each call, a bit for each resource: those that it makes, and those put down to it. */
	uint32_t *makes, *claimed;
};

static uint32_t bit_of(const struct resource *resource)
{
	return BIT(resource - resource_at(0));
}

static void find_makers(struct inquiry *inquiry)
{
	const struct scenario *scenario = inquiry->objects->scenario;

	for (size_t i = 0; i < scenario->count; i++) {
		if (i && scenario->calls[i].op == scenario->calls[i - 1].op) {
			inquiry->makes[i] = inquiry->makes[i - 1];
			continue;
		}
		for (size_t rank = 0; rank < resource_count(); rank++)
			if (resource_is_made_by(resource_at(rank), call_op(&scenario->calls[i])))
				inquiry->makes[i] |= BIT(rank);
	}
}

static enum fit fit_of(const struct inquiry *inquiry, const struct item *item, int32_t call)
{
	const struct resource *resource = resource_of(item);
	const struct object *object = &inquiry->objects->at[call];
	bool is_kept = keeper_of_call(inquiry->objects, call) != NO_HANDLE;
	const struct op *op = call_op(&inquiry->objects->scenario->calls[call]);
	/* A user inside the kernel makes kernel objects of every sort. */
	bool makes_such = (inquiry->makes[call] & bit_of(resource)) ||
			  ((item->traits & ORACLE_KERNEL) && op_starts_kernel_user(op));

	if (makes_such && (is_kept || object_exists(object)))
		return inquiry->claimed[call] & bit_of(resource) ? FIT_MAKES_SUCH_AND_REMAINS :
								   FIT_UNCLAIMED;
	if (makes_such && !resource->unasked)
		return FIT_MAKES_SUCH;
	return is_kept ? FIT_KEPT : FIT_NONE;
}

static void settle(struct inquiry *inquiry, struct ledger_entry *entry)
{
	const struct resource *resource = resource_of(&entry->item);
	enum fit best = FIT_NONE;

	for (int32_t call = entry->born; call >= entry->earliest && best < FIT_UNCLAIMED; call--) {
		enum fit fit = fit_of(inquiry, &entry->item, call);

		if (fit > best) {
			best = fit;
			entry->born = call;
		}
	}
	entry->earliest = entry->born;
	entry->is_guess = true;
	inquiry->claimed[entry->born] |= bit_of(resource);
}

/* The kernel makes a request's id before the call that takes it. A forgotten one is that call's. */
static void adopt(struct inquiry *inquiry, struct ledger_entry *entry)
{
	const struct resource *resource = resource_of(&entry->item);
	const struct objects *objects = inquiry->objects;

	if (!resource->kernel_offers ||
	    (entry->born != NO_CALL && objects->at[entry->born].forgotten))
		return;
	for (size_t i = 0; i < objects->scenario->count; i++) {
		if (!objects->at[i].forgotten || (inquiry->claimed[i] & bit_of(resource)) ||
		    !strstr(resource->kinds, objects->at[i].kind->name) ||
		    (entry->born != NO_CALL &&
		     fit_of(inquiry, &entry->item, entry->born) >= FIT_MAKES_SUCH_AND_REMAINS))
			continue;
		entry->earliest = entry->born = (int32_t)i;
		inquiry->claimed[i] |= bit_of(resource);
		return;
	}
}

void origins_settle(struct ledger *ledger, const struct objects *objects, unsigned int early)
{
	if (!ledger->count)
		return;

	auto_free uint32_t *makes = xcalloc(objects->scenario->count, sizeof(*makes));
	auto_free uint32_t *claimed = xcalloc(objects->scenario->count, sizeof(*claimed));
	struct inquiry inquiry = { objects, makes, claimed };
	struct ledger_entry *entry, *end = ledger->entries + ledger->count;

	find_makers(&inquiry);
	for (entry = ledger->entries; entry < end; entry++)
		if (entry->born != NO_CALL && entry->earliest == entry->born)
			claimed[entry->born] |= bit_of(resource_of(&entry->item));
	for (entry = ledger->entries; entry < end; entry++)
		if (entry->earliest < entry->born && (entry->item.traits & ORACLE_EARLY) == early)
			settle(&inquiry, entry);
	for (entry = ledger->entries; early && entry < end; entry++)
		adopt(&inquiry, entry);
}
