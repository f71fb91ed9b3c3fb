/* Source lines for the frames in a kernel log. */
#pragma once

#include "base/text.h"

/*
 * Appends @log to @out, with " file:line" at the end of each line whose frame has DWARF in
 * @kernel_dir: in debug/MODULE.ko, or in vmlinux. Without any, the copy is exact.
 */
void kernel_symbols_annotate(const char *kernel_dir, const char *log, struct text *out);
