/* What a running scenario has made, and which objects keep which others in use. */
#pragma once

#include "scenario/scenario.h"

enum life {
	LIFE_NONE,
	LIFE_HELD,
	/* It exists, but the scenario can no longer reach it. */
	LIFE_LOST,
	LIFE_GONE,
};

struct object {
	const struct kind *kind;
	intptr_t value;
	enum life life;
	uint32_t state;
	bool borrowed;
	/* The object with which this one ends, or NO_HANDLE. */
	int64_t owner;
	/* How many objects hold this one, and how many of those are of a kind that pins. */
	uint32_t users, pins;
	uint16_t holds[MAX_ARGS];
	size_t hold_count;
};

/* Indexed by the call that made the object. */
struct objects {
	const struct scenario *scenario;
	struct object at[MAX_CALLS];
};

void objects_reset(struct objects *objects, const struct scenario *scenario);
bool object_is_usable(const struct objects *objects, int64_t handle);
/* The device context that the object belongs to, or 0. */
intptr_t object_context(const struct object *object);
/* The object of @kind that has this value and still exists, or NO_HANDLE. */
int64_t objects_find(const struct objects *objects, const struct kind *kind, intptr_t value);
/*
 * The attachment of @kind on @call's first argument, or NO_HANDLE. Where @call has other
 * arguments of the same names as the call that attached it, they must agree.
 */
int64_t objects_attachment(const struct objects *objects, const struct call *call,
			   const struct kind *kind);

/* An object of @kind that @holder holds, or NO_HANDLE. */
int64_t object_held(const struct objects *objects, size_t holder, const struct kind *kind);
/* Whether some object of @kind holds @held. */
bool object_is_held_by(const struct objects *objects, size_t held, const struct kind *kind);

/* @held may be NO_HANDLE. */
void object_hold(struct objects *objects, size_t holder, int64_t held);
/* Lets go of all that @holder holds of @kind; NULL stands for every kind. */
void object_let_go(struct objects *objects, size_t holder, const struct kind *kind);
/* The object has been released. Whatever still held it is lost. */
void object_end(struct objects *objects, size_t handle);
