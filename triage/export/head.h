/* What surrounds a reproducer's code: the comment at its top, and the frame of a kselftest. */
#pragma once

#include "triage/export/faults.h"
#include "triage/export/program.h"

/* All that comes before the includes. @code is what comes after them. */
void head_write(const struct program_recipe *recipe, const struct fault_needs *needs,
		const char *code, struct text *out);
/* Defines main(), which runs reproduce(). @preamble is its first statements. */
void head_write_selftest(const struct program_recipe *recipe, const char *preamble,
			 struct unit *unit);
