/* Writing HTML, SVG and XML in which others' text stays text. */
#pragma once

#include "base/text.h"

/* As text_printf(), but each %s is escaped. It knows only %s, %d, %u, %zu and %.Nf. */
void markup_printf(struct text *out, const char *format, ...) PRINTF(2, 3);
