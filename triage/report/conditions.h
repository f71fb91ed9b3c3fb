/* What a bug needs in order to show, as far as its scenario tells. */
#pragma once

#include "triage/report/data.h"

/* False also if the finding has no scenario. */
bool case_needs_root(const struct report_case *file);
/* A line each on privileges, faults and the order of the calls; nothing without a scenario. */
void case_describe_conditions(const struct report_case *file, struct text *out);
