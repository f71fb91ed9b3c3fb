/* Which call each name of a scenario stands for, as the text is read or written. */
#pragma once

#include "scenario/scenario.h"

struct scope {
	/* Open addressing; 0 is free, else the call's index plus one. */
	uint16_t *slots;
	size_t slot_count;
	char (*names)[MAX_NAME];
	/* The call's object may be gone, so its name can be given again. */
	bool *ended;
	/* For each call, the list of the calls that use its object: an index into uses plus one. */
	size_t *first_use;
	struct scope_use {
		size_t user, next;
	} * uses;
	size_t use_count;
	/* A bit for each call that uses an ended object, and has not ended itself. */
	uint64_t *orphans;
};

#define auto_scope AUTO(scope_free) struct scope

struct scope scope_new(size_t most_calls);
void scope_free(struct scope *scope);
/* The latest call that was given @name, or NO_HANDLE. */
int64_t scope_find(const struct scope *scope, const char *name);
void scope_bind(struct scope *scope, const char *name, size_t index);
/* Notes which objects call @index ends. */
void scope_advance(struct scope *scope, const struct scenario *scenario, size_t index);
