#include <errno.h>
#include <unistd.h>

#include "guest/exec/execution.h"
#include "guest/exec/executor.h"
#include "guest/exec/iteration.h"
#include "guest/oracle/keepers.h"
#include "guest/exec/link.h"
#include "guest/kcore/devices.h"
#include "guest/oracle/settle.h"

/* Short, because a fresh process checks again with more patience. */
#define SETTLE_TIME MILLISECONDS(10)

struct baseline {
	uint64_t early, all;
};

static bool settles_to(unsigned int traits, uint64_t digest)
{
	struct settling settling = settling_for(SETTLE_TIME);

	while (oracles_digest(traits) != digest)
		if (!settle_further(&settling))
			return false;
	return true;
}

static bool holds_objects(const struct execution *execution)
{
	for (size_t i = 0; i < execution->scenario.count; i++)
		if (object_exists(&execution->objects->at[i]))
			return true;
	return false;
}

static bool run_one(struct wire *wire, const struct baseline *baseline)
{
	struct execution execution = execution_begin(wire, NULL);

	execution_run_calls(&execution);
	execution_release(&execution, false);
	execution_announce(&execution, NO_CALL, NO_CALL, 0);

	bool same = !execution.spent && settles_to(ORACLE_EARLY, baseline->early);

	execution_release(&execution, true);
	execution_announce(&execution, NO_CALL, NO_CALL, 0);
	same = same && !holds_objects(&execution) && settles_to(0, baseline->all);
	wire->report.head.excused = keepers_assign(execution.objects);
	/* A digest cannot tell what is excused from what is not, so a fresh process must look. */
	wire->report.head.ending = same ? ENDING_DONE : ENDING_SUSPECT;
	return same;
}

/* Answers the host, and begins its next request. False if either is for the agent to do. */
static bool take_turn(struct wire *wire)
{
	if ((wire->request.flags & REQUEST_SCAN) || iteration_left_news())
		return false;
	iteration_end(wire);
	wire->turns.executor_waits = true;
	link_ring();
	link_wait();
	wire->turns.handed_back = !streq(wire->request.service, SCENARIO_SERVICE) ||
				  !(wire->request.flags & REQUEST_WARM);
	wire->turns.executor_waits = false;
	if (!wire->turns.handed_back)
		iteration_begin(wire);
	return !wire->turns.handed_back;
}

static bool run_many(struct wire *wire, const struct baseline *baseline)
{
	while (run_one(wire, baseline))
		if (!take_turn(wire))
			return true;
	return false;
}

void executor_run_warm(struct wire *wire, int channel)
{
	struct execution start = execution_begin(wire, NULL);
	char byte;

	if (!execution_warm_up(&start)) {
		wire->report.head.ending = ENDING_SUSPECT;
		exit(0);
	}

	/* The device list can be cached: the agent ends this process before any device changes. */
	devices_freeze();

	const struct baseline baseline = { oracles_digest(ORACLE_EARLY), oracles_digest(0) };

	while (TEMP_FAILURE_RETRY(read(channel, &byte, 1)) == 1 && run_many(wire, &baseline))
		if (write(channel, &byte, 1) != 1)
			break;
	exit(0);
}
