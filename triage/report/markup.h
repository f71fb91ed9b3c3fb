/* Writes HTML, SVG and XML, and escapes the text that goes into them. */
#pragma once

#include "base/text.h"

/* As text_printf(), but each %s is escaped. It knows only %s, %d, %u, %zu and %.Nf. */
void markup_printf(struct text *out, const char *format, ...) PRINTF(2, 3);
