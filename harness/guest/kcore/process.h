/* The kernel's own record of the watched process. */
#pragma once

#include "guest/kcore/memory.h"

int process_record_start(struct error *error);
/* Its task_struct and its mm_struct; 0 if there is none. */
kernel_address process_task(void);
kernel_address process_memory(void);
