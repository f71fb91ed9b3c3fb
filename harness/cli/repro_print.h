/* What 'rxefuzz repro' shows to people. @result is the object that --json would print. */
#pragma once

#include "triage/judge/runner.h"

/* Each call with its result, the log with the source lines of @kernel_dir, and the findings. */
void repro_print_verdict(const struct scenario *scenario, const struct verdict *verdict,
			 const json_t *result, const char *kernel_dir);
/* A row for each of the result's targets. */
void repro_print_table(const json_t *result);
