/* Source lines for the frames in a kernel log. */
#pragma once

#include "base/text.h"
#include "triage/judge/finding.h"

/*
 * Appends @log to @out, with " file:line" at the end of each line whose frame has DWARF in
 * @kernel_dir. Then comes " in FUNCTION, inlined at file:line" for each inlined function, from
 * the innermost outwards. Without DWARF the copy is exact.
 */
void kernel_symbols_annotate(const char *kernel_dir, const char *log, struct text *out);
/*
 * Gives each finding that is a report in @log the fact "frames": its stack, with inlined calls.
 * Each stop in a finding's "order" gets its "source".
 */
void kernel_symbols_add_frames(const char *kernel_dir, const char *log, struct findings *findings);
