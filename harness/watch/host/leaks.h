/* Sorts out what a process has left: what is a leak, whose it is, and what only follows. */
#pragma once

#include "watch/host/ledger.h"

struct leftover {
	const struct object *object;
	/* The object that explains it, or itself. */
	const struct object *head;
	bool blames_library;
	/* Its process had not ended, and there were ever more of its kind. */
	bool grows;
};

struct leftovers {
	struct leftover *at;
	size_t count;
};

#define auto_leftovers AUTO(leftovers_free) struct leftovers

/* Heads come before what they explain. @end is when processes with no known end were lost. */
struct leftovers leftovers_of(const struct ledger *ledger, const struct process *process,
			      micros end);
void leftovers_free(struct leftovers *leftovers);
