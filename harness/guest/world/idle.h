/* Knowing when the guest has nothing left to do, so that no wait has to run to its deadline. */
#pragma once

#include "base/deadline.h"

int idle_start(void);
/* Lets every other task run until none wants to. Timers may still be pending. */
void idle_wait(void);
/* The same, where a slow guest must not change the order. */
void idle_wait_patiently(void);
bool idle_others_are_running(void);
/* Waits for @fd to be readable: @timeout_ms, or with 0 until the guest is idle. */
bool wait_readable(int fd, int timeout_ms);
/* How long the guest has had nothing to run since it booted, to a hundredth of a second. */
micros idle_total(void);
