/* Turns what a guest reported into findings, each with an id that follows its cause. */
#pragma once

#include "triage/judge/runner.h"

/* Fills in the findings, or why the run proves nothing, from the report and the log. */
void judge(const struct scenario *scenario, struct verdict *verdict);
/* The part of that which deals with leaks. */
void judge_leaks(const struct scenario *scenario, struct verdict *verdict);
