#include "guest/runtime/objects.h"

void objects_reset(struct objects *objects, const struct scenario *scenario)
{
	objects->scenario = scenario;
	memset(objects->at, 0, scenario->count * sizeof(objects->at[0]));
}

size_t objects_subject(const struct objects *objects, size_t index)
{
	const struct call *call = &objects->scenario->calls[index];

	return call_op(call)->makes || call_handle(call, 0) == NO_HANDLE ? index :
									   (size_t)call->args[0];
}

bool object_exists(const struct object *object)
{
	return object->life == LIFE_HELD || object->life == LIFE_LOST;
}

bool object_remains(const struct object *object)
{
	return object_exists(object) || object->release == RELEASE_REFUSED;
}

bool object_is_usable(const struct objects *objects, int64_t handle)
{
	const struct object *object = &objects->at[handle];

	return object->life == LIFE_HELD &&
	       (object->owner == NO_HANDLE || object_is_usable(objects, object->owner));
}

intptr_t object_context(const struct object *object)
{
	intptr_t context = object->kind->flags & KIND_CONTEXT ? object->value : 0;

	if (object->kind->flags & KIND_IN_CONTEXT)
		memcpy(&context, (const char *)object->value + object->kind->context_at,
		       sizeof(context));
	return context;
}

int64_t objects_find(const struct objects *objects, const struct kind *kind, intptr_t value)
{
	for (size_t i = objects->scenario->count; i-- > 0;) {
		const struct object *object = &objects->at[i];

		if (object_exists(object) && object->kind == kind && object->value == value &&
		    (object->owner == NO_HANDLE || object_exists(&objects->at[object->owner])))
			return (int64_t)i;
	}
	return NO_HANDLE;
}

static bool twins_agree(const struct call *call, const struct call *maker)
{
	const struct arg *args = call_op(call)->args;

	for (size_t i = 1; args[i].name; i++) {
		int twin = op_find_arg(call_op(maker), args[i].name);

		if (twin >= 0 && maker->args[twin] != call->args[i])
			return false;
	}
	return true;
}

int64_t objects_attachment(const struct objects *objects, const struct call *call,
			   const struct kind *kind)
{
	for (size_t i = objects->scenario->count; i-- > (size_t)call->args[0];) {
		const struct call *maker = &objects->scenario->calls[i];

		if (objects->at[i].life == LIFE_HELD && objects->at[i].kind == kind &&
		    (call_op(maker)->flags & OP_ATTACHES) && maker->args[0] == call->args[0] &&
		    twins_agree(call, maker))
			return (int64_t)i;
	}
	return NO_HANDLE;
}

int64_t object_held(const struct objects *objects, size_t holder, const struct kind *kind)
{
	const struct object *user = &objects->at[holder];

	for (size_t i = 0; i < user->hold_count; i++)
		if (objects->at[user->holds[i]].kind == kind)
			return user->holds[i];
	return NO_HANDLE;
}

static bool holds(const struct object *user, size_t held)
{
	for (size_t i = 0; i < user->hold_count; i++)
		if (user->holds[i] == held)
			return true;
	return false;
}

bool object_is_held_by(const struct objects *objects, size_t held, const struct kind *kind)
{
	for (size_t i = 0; objects->at[held].users && i < objects->scenario->count; i++)
		if (objects->at[i].kind == kind && holds(&objects->at[i], held))
			return true;
	return false;
}

static bool pins(const struct object *user, const struct object *used)
{
	return (user->kind->flags & KIND_PINS) ||
	       ((user->kind->flags & KIND_PINS_OTHERS) && used->kind != user->kind);
}

void object_hold(struct objects *objects, size_t holder, int64_t held)
{
	struct object *user = &objects->at[holder];

	if (held == NO_HANDLE || user->hold_count == ARRAY_SIZE(user->holds))
		return;

	struct object *used = &objects->at[held];

	user->holds[user->hold_count++] = (uint16_t)held;
	used->users++;
	used->pins += pins(user, used);
	object_hold(objects, holder, used->owner);
}

void object_let_go(struct objects *objects, size_t holder, const struct kind *kind)
{
	struct object *user = &objects->at[holder];

	for (size_t i = user->hold_count; i-- > 0;) {
		struct object *used = &objects->at[user->holds[i]];

		if (kind && used->kind != kind)
			continue;
		used->users--;
		used->pins -= pins(user, used);
		user->holds[i] = user->holds[--user->hold_count];
	}
}

static void lose_users(struct objects *objects, size_t handle)
{
	for (size_t i = 0; objects->at[handle].users && i < objects->scenario->count; i++) {
		struct object *user = &objects->at[i];

		if (user->life == LIFE_HELD && holds(user, handle)) {
			user->life = LIFE_LOST;
			user->excused = true;
			lose_users(objects, i);
		}
	}
}

void object_end(struct objects *objects, size_t handle)
{
	objects->at[handle].life = LIFE_GONE;
	object_let_go(objects, handle, NULL);
	lose_users(objects, handle);
}
