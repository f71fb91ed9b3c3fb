/* Runs a scenario in a warm or a fresh executor, and looks at the kernel once that is gone. */
#include <errno.h>
#include <unistd.h>

#include "guest/cover/tracer.h"
#include "guest/exec/child.h"
#include "guest/exec/executor.h"
#include "guest/exec/iteration.h"
#include "guest/runtime/library.h"
#include "guest/exec/link.h"
#include "guest/exec/restore.h"
#include "guest/oracle/kmem.h"
#include "guest/oracle/oracle.h"
#include "guest/oracle/pile.h"
#include "guest/oracle/settle.h"
#include "guest/world/world.h"
#include "inject/layer.h"
#include "scenario/capability.h"
#include "wire/service.h"

static struct child warm;
/* The tracer's descriptor that the warm executor inherited. */
static int warm_tracer_fd;

static struct census new_in_kernel(const struct census *before, struct wire *wire)
{
	bool patient = !(wire->request.flags & REQUEST_QUICK);
	struct settling settling = settling_for(patient ? SECONDS(3) : MILLISECONDS(500));
	struct census now = { 0 };

	do {
		size_t kept = 0;

		census_free(&now);
		now = oracles_census(ORACLE_KERNEL);
		for (size_t i = 0; i < now.count; i++)
			if (!census_contains(before, now.items[i].key))
				now.items[kept++] = now.items[i];
		now.count = kept;
		wire->heartbeat++;
	} while (now.count && settle_further(&settling));
	return now;
}

static void blame_kernel(struct report *report, const struct item *item)
{
	report->head.spoiled = true;
	for (size_t i = 0; i < report->head.leak_count; i++) {
		if (report->leaks[i].item.key == item->key) {
			report->leaks[i].level = LEAK_PAST_EXIT;
			return;
		}
	}
	report_add_leak(report,
			&(struct leak){ .item = *item, .born = NO_CALL, .level = LEAK_PAST_EXIT });
}

static void tidy(struct wire *wire)
{
	const struct scenario scenario = { wire->request.calls, wire->request.count };

	if ((scenario_requires(&scenario) & CAN_CHANGE_LINKS) && !wire->report.head.spoiled)
		world_tidy();
}

static void run_fresh(struct wire *wire, bool revokes)
{
	auto_census before = oracles_census(ORACLE_KERNEL);
	struct child child;

	if (child_fork(&child, wire))
		executor_run_fresh(wire);
	child_await(&child, wire);
	tidy(wire);
	/* A removal finishes only after the exit. The kernel then warns of what the device held. */
	if (revokes)
		restore_world(wire);
	if (wire->report.head.ending == ENDING_STUCK)
		return;

	auto_census left = new_in_kernel(&before, wire);

	for (size_t i = 0; i < left.count; i++)
		blame_kernel(&wire->report, &left.items[i]);
}

/* A warm executor would be left with contexts of devices that are gone. */
static void run_disturbing(struct wire *wire, bool revokes)
{
	child_dismiss(&warm);
	run_fresh(wire, revokes);
	child_reap();
	if (!revokes)
		restore_world(wire);
}

static void run_warm(struct wire *wire)
{
	struct report_head *head = &wire->report.head;

	if (warm_tracer_fd != tracer_fd())
		child_dismiss(&warm);
	if (!warm.pid) {
		warm_tracer_fd = tracer_fd();
		if (child_fork(&warm, wire))
			executor_run_warm(wire, warm.channel);
	}
	if (write(warm.channel, "", 1) != 1)
		head->ending = ENDING_SUSPECT;
	if (child_await(&warm, wire))
		return;
	/* A library's thread has ended the executor between two requests. */
	if (wire->turns.executor_waits) {
		wire->turns.executor_waits = false;
		link_wait();
		wire->turns.handed_back = true;
	}
}

static void run(struct wire *wire)
{
	struct scenario scenario = { wire->request.calls, wire->request.count };

	iteration_begin(wire);
	if (wire->request.flags & REQUEST_WARM)
		run_warm(wire);
	else if (scenario_flags(&scenario) & (OP_DISTURBS | OP_REVOKES))
		run_disturbing(wire, scenario_flags(&scenario) & OP_REVOKES);
	else
		run_fresh(wire, false);
	child_reap();
	if (wire->turns.handed_back)
		return;
	/* The warm executor may have gone on to later requests. */
	scenario.count = wire->request.count;
	layers_salvage(&scenario, &wire->report);
	if (wire->request.flags & REQUEST_WARM)
		tidy(wire);
	iteration_end(wire);
}

static bool went_well(const struct report *report)
{
	for (size_t i = 0; i < report->head.leak_count; i++)
		if (report->leaks[i].level != LEAK_EXCUSED)
			return false;
	return report->head.ending == ENDING_DONE && !report->head.spoiled;
}

static void serve(struct wire *wire)
{
	unsigned int round = 0;

	/* Events would pile up in the contexts of an idle warm executor. */
	if (wire->request.flags & REQUEST_PILE)
		child_dismiss(&warm);
	do
		run(wire);
	while (!wire->turns.handed_back && (wire->request.flags & REQUEST_PILE) &&
	       went_well(&wire->report) && pile_needs_round(wire, round++));
	if (wire->turns.handed_back || wire->report.head.spoiled)
		return;
	if ((wire->request.flags & REQUEST_SCAN) && kmem_works())
		kmem_scan(wire);
	if (wire->request.flags & REQUEST_UNLOAD) {
		child_dismiss(&warm);
		unload_world(wire);
	}
}

static int start(struct wire *wire, struct error *error)
{
	/* The providers keep libibverbs loaded, so no scenario could unload it anyway. */
	int err = library_bind(LIBIBVERBS, error);
	struct child child;

	if (err)
		return err;
	settle_count_in(&wire->report.head.waited);
	report_reset(&wire->report, 0);
	if (child_fork(&child, wire))
		executor_measure_footprint(wire);
	child_await(&child, wire);
	child_reap();
	/* A library that crashes here does so in scenarios too, which report it. */
	if (wire->report.head.ending == ENDING_CRASH && wire->report.head.signal)
		return 0;
	if (wire->report.head.ending != ENDING_DONE || !wire->report.head.leak_count)
		return error_set(
			error, -ENODEV,
			"rdma-core cannot open the guest's devices; it needs librdmacm and the rxe provider (Debian: ibverbs-providers)");
	executor_learn_footprint(&wire->report);
	return 0;
}

SERVICE(scenario, .start = start, .serve = serve);
