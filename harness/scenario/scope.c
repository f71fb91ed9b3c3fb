#include "scenario/scope.h"

#include "base/hash.h"

struct scope scope_new(size_t most_calls)
{
	struct scope scope = { .slot_count = 2 * most_calls + 1 };

	scope.slots = xcalloc(scope.slot_count, sizeof(*scope.slots));
	scope.names = xcalloc(most_calls, sizeof(*scope.names));
	scope.ended = xcalloc(most_calls, sizeof(*scope.ended));
	scope.first_use = xcalloc(most_calls, sizeof(*scope.first_use));
	scope.orphans = xcalloc(most_calls / 64 + 1, sizeof(*scope.orphans));
	return scope;
}

void scope_free(struct scope *scope)
{
	free(scope->slots);
	free(scope->names);
	free(scope->ended);
	free(scope->first_use);
	free(scope->uses);
	free(scope->orphans);
}

static uint16_t *slot_of(const struct scope *scope, const char *name)
{
	size_t at = hash_string(0, name) % scope->slot_count;

	while (scope->slots[at] && !streq(scope->names[scope->slots[at] - 1], name))
		at = (at + 1) % scope->slot_count;
	return &scope->slots[at];
}

int64_t scope_find(const struct scope *scope, const char *name)
{
	return (int64_t)*slot_of(scope, name) - 1;
}

void scope_bind(struct scope *scope, const char *name, size_t index)
{
	SET_TEXT(scope->names[index], "%s", name);
	*slot_of(scope, name) = (uint16_t)(index + 1);
}

static void mark_orphan(struct scope *scope, size_t index)
{
	scope->orphans[index / 64] |= (uint64_t)!scope->ended[index] << index % 64;
}

static void end_object(struct scope *scope, size_t index)
{
	if (scope->ended[index])
		return;
	scope->ended[index] = true;
	scope->orphans[index / 64] &= ~(UINT64_C(1) << index % 64);
	for (size_t use = scope->first_use[index]; use; use = scope->uses[use - 1].next)
		mark_orphan(scope, scope->uses[use - 1].user);
}

/* A user comes after what it uses, so one pass also finds the users of the orphans. */
static void end_orphans(struct scope *scope, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		uint64_t ahead = scope->orphans[i / 64] >> i % 64;

		if (ahead & 1)
			end_object(scope, i);
		else if (!ahead)
			i |= 63;
	}
}

static void note_uses(struct scope *scope, const struct call *call, size_t index)
{
	for (size_t arg = 0; call_op(call)->args[arg].name; arg++) {
		int64_t used = call_handle(call, arg);

		if (used == NO_HANDLE)
			continue;
		*APPEND(scope->uses, scope->use_count) =
			(struct scope_use){ index, scope->first_use[used] };
		scope->first_use[used] = scope->use_count;
		if (scope->ended[used])
			mark_orphan(scope, index);
	}
}

void scope_advance(struct scope *scope, const struct scenario *scenario, size_t index)
{
	const struct call *call = &scenario->calls[index];
	int64_t ended = call_ends(call);

	note_uses(scope, call, index);
	if (call->fault_count || (call_op(call)->flags & (OP_BORROWS | OP_MAY_NOT_MAKE)))
		end_object(scope, index);
	if (ended != NO_HANDLE)
		end_object(scope, (size_t)ended);
	if (ended != NO_HANDLE && call_op(call)->in_use == IN_USE_ORPHANS)
		end_orphans(scope, (size_t)ended + 1, index);
}
