/* What the kernel logs. The guest only collects it; the host looks for reports in it. */
#pragma once

#include "base/error.h"

/* Leaves out all that was logged before. */
int kernel_log_open(struct error *error);
/* Writes the lines logged since the last call, as many as fit, and returns their length. */
size_t kernel_log_drain(char *text, size_t size);
/* Readable when there is something to drain. */
int kernel_log_fd(void);
