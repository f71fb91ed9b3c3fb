/* Naming places in a scenario and in the code under it. */
#pragma once

#include "triage/judge/finding.h"
#include "wire/report.h"
#include "wire/stack_text.h"

/* Such as "calloc in ibv_create_cq": the same in every build that exports those functions. */
struct site_name site_of_fault(const struct fired_fault *fired);
json_t *site_stack_json(const char *stack);
/* {"op": ..., "line": ...} */
json_t *site_call_json(const struct scenario *scenario, size_t call);
/* The faults that fired in @call, or with NO_CALL in any. */
json_t *site_faults_json(const struct scenario *scenario, const struct report *report,
			 int32_t call);
