/* The whole text of a reproducer. */
#pragma once

#include "triage/export/check.h"

struct program_recipe {
	const struct scenario *scenario;
	const struct report *report;
	/* NULL for a scenario that showed none. */
	const struct finding *finding;
	const struct check *check;
	/* What the scenario is called, and whether it has been shown to work. Any text will do. */
	const char *name, *status;
	bool siw, guard_heap;
	/* A kselftest sets up its own devices, and prints TAP. */
	bool is_selftest;
};

void program_write(const struct program_recipe *recipe, struct text *out);
