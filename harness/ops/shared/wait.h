/* Waiting for what no descriptor announces: a completion, or bytes in memory. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "guest/world/idle.h"

/*
 * Call between looks, with *@until zero at first. False once @timeout_ms is up; with a timeout
 * of 0, once the guest has been idle.
 */
bool wait_more(long long *until, int timeout_ms);
