/* Sends events to the keeper. These functions are async-signal-safe and preserve errno. */
#pragma once

#include "wire/journal.h"

/* Returns the plan that the whole job shares, or an empty one if it cannot be mapped. */
struct watch_plan *tell_plan(void);
/* Advances the job's clock. */
uint64_t tell_clock(void);
/* Fills in the pid and the clock, and sends the event. Blocks while the socket is full. */
void tell(struct event_head *head, const char *text);
