#include "guest/oracle/settle.h"

#include <unistd.h>

#include "guest/world/idle.h"

static uint32_t *spent;

void settle_count_in(uint32_t *microseconds)
{
	spent = microseconds;
}

bool settle_further(struct settling *settling)
{
	if (settling->pause && deadline_passed(settling->deadline))
		return false;
	/* After the first round only timers can be pending, and those cannot be waited for. */
	if (settling->pause)
		usleep((useconds_t)settling->pause);

	micros start = clock_now();

	idle_wait();
	if (spent)
		*spent += (uint32_t)(clock_now() - start);
	settling->pause = MIN(2 * settling->pause + MILLISECONDS(1), MILLISECONDS(50));
	return true;
}
