/* Reads the coverage of a work folder, whose files docs/coverage.md describes. */
#pragma once

#include <jansson.h>

#define COVERAGE_DIR "coverage"

/* An array with an object for each module and library. A damaged one is named and passed over. */
json_t *coverage_load(const char *work);
