/* Reads the Python stack, if this process has an interpreter (3.9 or later). */
#pragma once

#include "base/util.h"

/* Writes this thread's Python frames in the format of EVENT_SITE; nothing if there are none. */
void python_describe_stack(char *text, size_t size);
/* Returns an address in the interpreter's code. Valid after python_describe_stack(). */
uintptr_t python_interpreter(void);
