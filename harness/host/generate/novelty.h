/*
 * Rates an input before it runs, by how seldom its combinations have run. Many bugs need two
 * ordinary things together, and no coverage leads to those.
 */
#pragma once

#include "host/generate/model.h"
#include "host/state/campaign.h"
#include "wire/report.h"

/* Counts the combinations of an input that has run. */
void novelty_note(struct novelty *novelty, const struct scenario *scenario,
		  const struct report *report);
/* The greater, the more it has that is new for its length. */
double novelty_of(const struct novelty *novelty, const struct scenario *scenario);

/* Whether it takes no object, and so may change things for all of them. */
bool op_changes_all(const struct op *op);
/* These tell how much @op has run in one combination. A value of flags has one of them flipped. */
unsigned int novelty_runs_with_value(const struct novelty *novelty, size_t op, size_t index,
				     int64_t value);
unsigned int novelty_runs_after_use(const struct novelty *novelty, size_t op,
				    const struct call *use);
unsigned int novelty_runs_beside(const struct novelty *novelty, size_t op, const struct call *maker,
				 const struct model_object *object);
unsigned int novelty_runs_of_release(const struct novelty *novelty, size_t op,
				     const struct call *past_use);
