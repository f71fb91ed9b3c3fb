/*
 * Classifies what a process left behind: which objects leaked, who is to blame, and which are only
 * consequences of another leak.
 */
#pragma once

#include "watch/host/inventory.h"

struct leftover {
	const struct object *object;
	/* The leaked object that caused this leftover; the same as @object for a root cause. */
	const struct object *head;
	bool blames_library;
	/* The process had not exited, but the number of objects from this site kept growing. */
	bool grows;
};

struct leftovers {
	struct leftover *at;
	size_t count;
};

#define auto_leftovers AUTO(leftovers_free) struct leftovers

/*
 * Each head precedes the leftovers that it caused. @end stands in for the end of a process whose
 * own end is unknown.
 */
struct leftovers leftovers_of(const struct inventory *inventory, const struct process *process,
			      micros end);
void leftovers_free(struct leftovers *leftovers);
