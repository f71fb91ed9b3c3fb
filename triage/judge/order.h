/* The order that a run's stops forced, as the steps of two parties. */
#pragma once

#include "base/text.h"
#include "triage/judge/finding.h"
#include "wire/report.h"

/*
 * Each step has a "text" and a "column": 0 for the party that stopped first, 1 for the others.
 * A stop in the kernel also has its "frame". NULL if nothing stopped.
 */
json_t *order_json(const struct scenario *scenario, const struct report *report);
/* Prints the steps in two columns, with the "source" that any of them has been given. */
void order_describe(const json_t *order, struct text *out);
