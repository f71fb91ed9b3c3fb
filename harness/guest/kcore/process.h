/* The kernel's own record of a process. */
#pragma once

#include <sys/types.h>

#include "guest/kcore/memory.h"

int process_record_start(struct error *error);
/* Its task_struct and its mm_struct; 0 if there is none. */
kernel_address process_task(pid_t pid);
kernel_address process_memory(pid_t pid);
