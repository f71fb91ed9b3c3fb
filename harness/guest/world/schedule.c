#include "guest/world/schedule.h"

#include <unistd.h>

#include "base/deadline.h"
#include "guest/world/probe.h"

struct probe_schedule *schedule_state(void)
{
	static struct probe_schedule own;

	return probe_has_schedule() ? &probe_area()->schedule : &own;
}

bool schedule_has_stopped_task(void)
{
	const volatile struct probe_schedule *schedule = schedule_state();

	return schedule->resumed != schedule->stops;
}

bool schedule_await_stopped(void)
{
	if (!schedule_has_stopped_task())
		return false;

	micros deadline = deadline_in(MILLISECONDS(PROBE_LONGEST_STOP_MS));

	while (schedule_has_stopped_task() && !deadline_passed(deadline))
		usleep(PROBE_LOOK_AGAIN_US(false));
	return true;
}

void schedule_reset(void)
{
	struct probe_schedule *schedule = schedule_state();

	schedule->is_on = false;
	for (size_t i = 0; i < PROBE_PARTIES; i++)
		schedule->parties[i].stop.armed = schedule->parties[i].stop.fired = 0;
	schedule->resumed = schedule->stops;
}
