/* Makes a scenario's calls over and over with no oracle and no fault layer, as a yardstick. */
#include <unistd.h>

#include "base/deadline.h"
#include "guest/exec/child.h"
#include "guest/exec/execution.h"
#include "wire/service.h"

static void run_once(struct wire *wire)
{
	struct execution execution = execution_begin(wire, NULL);

	execution.bare = true;
	wire->report.head.release_count = 0;
	execution_run_calls(&execution);
	execution_release(&execution, true);
}

static _Noreturn void run_rounds(struct wire *wire)
{
	struct execution warming = execution_begin(wire, NULL);

	execution_warm_up(&warming);
	/* The first round pays for the page faults of a new process. */
	run_once(wire);

	micros start = clock_now();

	for (uint32_t round = 0; round < wire->request.rounds; round++)
		run_once(wire);
	wire->report.head.bare_time = clock_now() - start;
	wire->report.head.ending = ENDING_DONE;
	_exit(0);
}

static void serve(struct wire *wire)
{
	struct child child;

	report_reset(&wire->report, wire->request.count);
	if (child_fork(&child, wire))
		run_rounds(wire);
	child_await(&child, wire);
	child_reap();
}

SERVICE(bare, .serve = serve);
