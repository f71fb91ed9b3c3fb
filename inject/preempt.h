/* The fault layer for forced orders: a task stops at a scheduling point while the others run. */
#pragma once

#include "base/util.h"

/* For a wrapper of the C library. @side is "before" or "after". It keeps errno. */
#define SCHEDULING_POINT(side, name) \
	preempt_point(side " " name, (uintptr_t)__builtin_return_address(0))

void preempt_point(const char *name, uintptr_t caller);
