/* Fills in an op's text, and leaves out what its arguments rule out. */
#pragma once

#include "scenario/scenario.h"
#include "triage/export/unit.h"

#define ARG_INDEXES (TELLS_INDEX + 1)

struct filling {
	const struct call *call;
	/* A bit for each argument whose value in that call is not to be relied on. */
	uint32_t open;
	/* What stands for each argument and output. */
	const char *names[ARG_INDEXES];

	/* Set by fill_survey(): a bit for each that the text uses, and for each that is in an
	 * expression. */
	uint32_t used, embedded;
	/* A bit for each PIECE_WRITE that is needed. */
	uint32_t read;
};

void fill_survey(struct filling *filling, const struct piece *pieces);
/* Call after that. */
void fill(const struct filling *filling, const struct piece *pieces, struct unit *unit,
	  struct text *out);
