/* Everything that has appeared since a process began, each with the call that brought it. */
#pragma once

#include "guest/oracle/oracle.h"

struct ledger_entry {
	struct item item;
	/* The call that made it, or NO_CALL. In truth that may be any call from @earliest on. */
	int32_t born, earliest;
	/* Its call was chosen from several. */
	bool is_guess;
	/* How many times a library had been unloaded by then. */
	unsigned int unloads;
	/* A thread of the library was making objects as it appeared. */
	bool in_background;
};

struct ledger {
	const struct scenario *scenario;
	struct census baseline;
	/* Sorted by key. */
	struct ledger_entry *entries;
	size_t count;
	uint32_t background_commands;

	/* Set by the executor: the call that runs in a second thread, or NO_CALL. */
	int32_t racer;
	/* Set by the executor: the container that is being closed, or NO_HANDLE. */
	int64_t closing;
	/* The objects that went only because their container was closed. */
	struct ledger_entry *reaped;
	size_t reaped_count;

	/* The first and last call since the last census, or NO_CALL. */
	int32_t first_unseen, last_unseen;
	/* How many items all censuses together have listed, and how many they may. */
	uint64_t counted, allowance;
};

void ledger_open(struct ledger *ledger, const struct scenario *scenario);
/*
 * Call after each call. It takes a census, unless so much is alive that a census for each call
 * would make the time grow with the square of the scenario's length.
 */
void ledger_note_call(struct ledger *ledger, int32_t call, unsigned int unloads);
/* Takes the census that was put off, if any. */
void ledger_catch_up(struct ledger *ledger, unsigned int unloads);
/* Drops what has gone, and enters what is new as made by call @born. */
void ledger_update(struct ledger *ledger, int32_t born, unsigned int unloads);
