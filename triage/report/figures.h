/* The HTML report's drawings. Each appends a <figure>, or nothing if there is nothing to show. */
#pragma once

#include "triage/report/data.h"

/* A bar for each object, from the line that makes it to the one that releases it. */
void figure_lifetimes(const struct report_case *file, const struct scenario *scenario,
		      struct text *out);
/* The messages and events of the connections, between the two sides. */
void figure_handshake(const struct report_case *file, const struct scenario *scenario,
		      struct text *out);
/* Coverage, speed and corpus size over time. */
void figure_history(const struct history *history, struct text *out);
/* A section: the error paths never reached, and then each file and function. */
void figure_coverage(const json_t *units, struct text *out);
/* The annotated source of one file of that section, if its kernel kept the source. */
void figure_source(const json_t *units, const char *file, struct text *out);
