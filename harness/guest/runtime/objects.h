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

/* How the last attempt to release an object went. */
enum release {
	RELEASE_UNTRIED,
	RELEASE_DONE,
	/* The call failed, or the kernel refused one of its commands. */
	RELEASE_REFUSED,
	/* The manual forbids the call in the object's state, so it was skipped. */
	RELEASE_FORBIDDEN,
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
	/* Its device context when it was last used, or 0. */
	intptr_t context;
	enum release release;
	/* The scenario dropped its handle. */
	bool forgotten;
	/* Nobody could release it. This may be set for a call that made nothing, too. */
	bool excused;
	/* This call made librdmacm's default PD, and a later release failed to free that. */
	bool made_excused;
	/* See keepers.h. */
	int64_t keeper;
};

/* Indexed by the call that made the object. */
struct objects {
	const struct scenario *scenario;
	struct object at[MAX_CALLS];
};

void objects_reset(struct objects *objects, const struct scenario *scenario);
/* The object that call @index is about: what it makes, else its first handle, else its own slot. */
size_t objects_subject(const struct objects *objects, size_t index);
bool object_exists(const struct object *object);
/* It exists, or its release was refused. */
bool object_remains(const struct object *object);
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
/* The object has been released. Whatever still held it is lost, and excused. */
void object_end(struct objects *objects, size_t handle);
