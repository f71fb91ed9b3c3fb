/* Scales times to the speed that this guest measured when it booted. */
#pragma once

#include "base/util.h"

/* What takes @span in a typical emulated guest takes the result in this one. */
int64_t pace_scale(int64_t span);
