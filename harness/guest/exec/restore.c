#include "guest/exec/restore.h"

#include <sys/pidfd.h>
#include <unistd.h>

#include "guest/exec/child.h"
#include "guest/oracle/oracle.h"
#include "guest/world/world.h"
#include "wire/service.h"

/* The processes that remove devices are not our children, so we can only see them hang. */
static void await_removers(struct wire *wire)
{
	for (pid_t pid; wire->report.head.ending != ENDING_STUCK && (pid = world_find_remover());) {
		struct child remover = { .pid = pid, .channel = -1, .exit_fd = pidfd_open(pid, 0) };

		if (remover.exit_fd >= 0)
			child_await(&remover, wire);
	}
}

/* Runs in a child, so that the agent can report where a hang is. */
static void remake(struct wire *wire)
{
	struct child child;
	struct error error;

	wire->report.head.ending = ENDING_DONE;
	oracles_watch(0);
	if (child_fork(&child, wire)) {
		if (world_restore(&error))
			wire->report.head.spoiled = true;
		_exit(0);
	}
	child_await(&child, wire);
	child_reap();
}

void restore_world(struct wire *wire)
{
	struct report_head *head = &wire->report.head;
	const struct report_head before = *head;
	pid_t executor = oracles_watched();

	if (head->spoiled)
		return;
	head->at_call = NO_CALL;
	head->at_op = op_find("rdma_link_delete");
	/* Recreating the links and devices takes longer than any one call. */
	head->step_wait_ms = 3000;
	await_removers(wire);
	if (head->ending != ENDING_STUCK)
		remake(wire);
	oracles_watch(executor);
	if (head->ending == ENDING_STUCK)
		return;

	bool spoiled = head->spoiled || head->ending != ENDING_DONE;

	*head = before;
	head->spoiled = spoiled;
}

static int start(struct wire *wire, struct error *error MAYBE_UNUSED)
{
	wire->hello.capabilities |= world_capabilities();
	return 0;
}

SERVICE(restore, .start = start, .serve = restore_world);
