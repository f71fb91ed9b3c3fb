/* Giving the kernel time to finish what a scenario set off, before a difference counts. */
#pragma once

#include "base/deadline.h"

struct settling {
	micros deadline;
	micros pause;
};

static inline struct settling settling_for(micros span)
{
	return (struct settling){ .deadline = deadline_in(span) };
}

/* Call between two looks that still show the difference. False once the time is up. */
bool settle_further(struct settling *settling);
/* From now on, the time spent waiting for an idle guest is added to *@microseconds. */
void settle_count_in(uint32_t *microseconds);
