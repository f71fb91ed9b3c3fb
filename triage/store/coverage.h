/* Reads the coverage of a work folder, whose files docs/coverage.md describes. */
#pragma once

#include <jansson.h>

#define COVERAGE_DIR "coverage"

/* Returns an object for each module and library. A damaged file is skipped with a notice. */
json_t *coverage_load(const char *work);
