/* The first step of triage: whether a candidate comes back, and which bug it is. */
#pragma once

#include "triage/pipeline/pipeline.h"

/* Stores what is confirmed. @scenario is the candidate's, and may be replaced by its real input. */
int candidate_try(struct pipeline *pipeline, const struct backlog_item *item,
		  struct scenario *scenario, struct error *error);
