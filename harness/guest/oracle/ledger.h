/* Everything that has appeared since a process began, each with the call that brought it. */
#pragma once

#include "guest/oracle/oracle.h"

struct ledger_entry {
	struct item item;
	int32_t born;
	/* How many times a library had been unloaded by then. */
	unsigned int unloads;
	bool in_background;
};

struct ledger {
	const struct scenario *scenario;
	struct census baseline;
	/* Sorted by key. */
	struct ledger_entry *entries;
	size_t count;
	uint32_t background_commands;
};

void ledger_open(struct ledger *ledger, const struct scenario *scenario);
/* Drops what has gone, and enters what is new as made by call @born. */
void ledger_update(struct ledger *ledger, int32_t born, unsigned int unloads);
