/* What every way of waiting for rsockets needs. */
#pragma once

#include <stdbool.h>

/*
 * The first rpoll() that has to sleep opens a descriptor, which the library keeps. This is done
 * before the scenario's own calls, as it might never return after them.
 */
bool sleep_once_in_rpoll(void);
/* A wait until the guest is idle still gives the call a moment to sleep in. */
int time_to_wait(int timeout);
