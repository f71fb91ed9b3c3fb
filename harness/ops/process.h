/* Processes that a scenario starts. Each lives until it is killed. */
#pragma once

#include "ops/define.h"
#include "ops/shared/child.h"

FAMILY(process, NULL);
KIND(process, pid_t, "child", .flags = KIND_DESCRIPTOR);
