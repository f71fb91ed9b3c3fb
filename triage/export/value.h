/* The value of an argument as C. */
#pragma once

#include "scenario/op.h"

/* For a handle, it is the value that stands for none. */
char *value_as_c(const struct arg *arg, int64_t value);
