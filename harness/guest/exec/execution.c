#include "guest/exec/execution.h"

#include <stdatomic.h>

#include "guest/cover/counters.h"
#include "guest/exec/call.h"
#include "guest/runtime/library.h"
#include "guest/oracle/heap.h"
#include "inject/layer.h"
#include "scenario/network.h"
#include "scenario/overlap.h"

/* iWARP cannot cancel a connect: ending the id waits, unkillably, until it has timed out. */
#define MPA_TIMEOUT_MS 10000

/* An allocation that fails in the background may be that of a packet. */
static bool may_lose_packets(const struct request *request)
{
	for (const struct call *call = request->calls; call < request->calls + request->count;
	     call++)
		for (size_t i = 0; i < call->fault_count; i++)
			if (call->faults[i].kind == FAULT_KWORK ||
			    call->faults[i].kind == FAULT_DROP)
				return true;
	return false;
}

struct execution execution_begin(struct wire *wire, struct ledger *ledger)
{
	static struct objects objects;

	return (struct execution){
		.scenario = { wire->request.calls, wire->request.count },
		.report = &wire->report,
		.objects = &objects,
		.ledger = ledger,
		.patient = !(wire->request.flags & REQUEST_QUICK),
		.counts_stops = wire->request.flags & REQUEST_COUNT_STOPS,
		.lossy = may_lose_packets(&wire->request),
	};
}

void execution_announce(struct execution *execution, int32_t call, int32_t op, uint32_t wait_ms)
{
	struct report_head *head = &execution->report->head;

	/* The step count goes first, or the agent could apply this deadline to the last step. */
	head->steps++;
	atomic_signal_fence(memory_order_seq_cst);
	head->at_call = call;
	head->at_op = op;
	head->step_wait_ms = wait_ms;
}

/* Whatever happens is put down to call @index. */
static struct attempt attempt_at(const struct execution *execution, const struct call *call,
				 int32_t index, struct call_result *result)
{
	return (struct attempt){
		.step = { .objects = execution->objects, .call = call, .index = (size_t)index },
		.injection = { .call = call,
			       .index = (uint16_t)index,
			       .report = execution->report,
			       .counts_stops = execution->counts_stops },
		.after_removal = execution->removals,
		.result = result,
	};
}

static uint32_t wait_by_design(const struct execution *execution, const struct op *op)
{
	if (!execution->patient)
		return 0;
	return (execution->lossy ? op->gives_up_ms : 0) + (driver_is_siw() ? MPA_TIMEOUT_MS : 0);
}

static void announce(struct execution *execution, const struct attempt *attempt)
{
	const struct call *call = attempt->step.call;

	execution_announce(execution, (int32_t)attempt->step.index, call->op,
			   call_patience(call) + wait_by_design(execution, call_op(call)));
}

static void conclude(struct execution *execution, struct attempt *attempt)
{
	unsigned int unloads = library_unload_count();
	const struct op *op = call_op(attempt->step.call);

	execution->removals += (op->flags & OP_REVOKES) && attempt->invoked;
	attempt->after_removal = execution->removals;
	execution->spent |= call_record(attempt) || attempt->injection.lasting;
	execution->report->head.connected |= attempt->step.connected;
	if (library_unload_count() != unloads)
		heap_after_unload();
	if (execution->ledger)
		ledger_note_call(execution->ledger, (int32_t)attempt->step.index, unloads);
}

static void make_call(struct execution *execution, struct attempt *attempt)
{
	call_make(attempt);
	conclude(execution, attempt);
}

/* The kernel reaps what is under a container as it closes, so a leak there must be seen now. */
static void close_container(struct execution *execution, struct attempt *attempt)
{
	if (execution->ledger) {
		execution->ledger->closing = attempt->released;
		make_call(execution, attempt);
		execution->ledger->closing = NO_HANDLE;
		return;
	}

	uint64_t before = oracles_digest(ORACLE_EARLY);

	make_call(execution, attempt);
	execution->spent |= oracles_digest(ORACLE_EARLY) != before;
}

static void run_call(struct execution *execution, struct attempt *attempt)
{
	const struct op *op = call_op(attempt->step.call);

	announce(execution, attempt);
	if (!call_prepare(attempt))
		return;
	if (execution->ledger && op_may_unload(op)) {
		ledger_catch_up(execution->ledger, library_unload_count());
		heap_before_unload();
	}
	if (attempt->injects && op->in_use == IN_USE_ORPHANS)
		close_container(execution, attempt);
	else
		make_call(execution, attempt);
}

static struct attempt attempt_line(const struct execution *execution, size_t index)
{
	struct attempt attempt = attempt_at(execution, &execution->scenario.calls[index],
					    (int32_t)index, &execution->report->calls[index]);

	attempt.injects = !execution->bare;
	return attempt;
}

static void run_line(struct execution *execution, size_t index, bool raced)
{
	struct attempt attempt = attempt_line(execution, index);

	attempt.step.raced = raced;
	if (!execution->ledger && (call_op(attempt.step.call)->flags & OP_WARMS))
		attempt.result->status = CALL_OK;
	else
		run_call(execution, &attempt);
}

/* Runs a line in a second thread, beside those that may overlap it. Returns the next line. */
static size_t run_race(struct execution *execution, size_t index)
{
	struct attempt racer = attempt_line(execution, index);
	size_t end = overlap_end(&execution->scenario, index);

	racer.step.raced = end > index + 1;
	announce(execution, &racer);
	if (!call_prepare(&racer))
		return index + 1;
	call_start(&racer, (int)execution->scenario.calls[index - 1].args[0]);
	/* A census would spoil the timing of a race, but not that of a call which waits. */
	if (execution->ledger && racer.blocks)
		ledger_note_call(execution->ledger, (int32_t)index, library_unload_count());
	if (execution->ledger)
		execution->ledger->racer = (int32_t)index;
	for (size_t i = index + 1; i < end; i++)
		run_line(execution, i, true);
	announce(execution, &racer);
	call_join(&racer);
	if (execution->ledger)
		execution->ledger->racer = NO_CALL;
	conclude(execution, &racer);
	return end;
}

void execution_run_calls(struct execution *execution)
{
	objects_reset(execution->objects, &execution->scenario);
	for (size_t i = 0; i < execution->scenario.count;) {
		if (call_is_threaded(&execution->scenario, i))
			i = run_race(execution, i);
		else
			run_line(execution, i++, false);
	}
	if (execution->ledger)
		ledger_catch_up(execution->ledger, library_unload_count());
}

/* True if the object has gone. */
static bool release_object(struct execution *execution, size_t handle, bool containers)
{
	struct object *object = &execution->objects->at[handle];
	struct report *report = execution->report;
	struct call_result result = { 0 };
	struct call release;

	if (object->life != LIFE_HELD || object->users ||
	    (!containers && (object->kind->flags & KIND_CONTAINER)))
		return false;
	if (!object_is_usable(execution->objects, (int64_t)handle) ||
	    !scenario_release_call(&execution->scenario, handle, &release)) {
		object_end(execution->objects, handle);
		return true;
	}

	struct attempt attempt = attempt_at(execution, &release, (int32_t)handle, &result);

	attempt.cleans_up = !execution->bare;
	/* Noted first, in case the call never returns. */
	report->releases[report->head.release_count++] = (uint16_t)handle;
	run_call(execution, &attempt);
	if (object->life != LIFE_HELD)
		return true;
	report->head.release_count--;
	if (result.status == CALL_SKIPPED)
		object->release = RELEASE_FORBIDDEN;
	return false;
}

void execution_release(struct execution *execution, bool containers)
{
	for (bool progress = true; progress;) {
		progress = false;
		for (size_t i = execution->scenario.count; i-- > 0;)
			progress |= release_object(execution, i, containers);
	}
	if (execution->ledger)
		ledger_catch_up(execution->ledger, library_unload_count());
	if (!containers || execution->bare)
		return;
	layers_finish(execution->report);
	counters_collect();
}

bool execution_warm_up(struct execution *execution)
{
	bool succeeded = true;

	for (size_t op = 0; op < op_count(); op++) {
		if (!(op_at(op)->flags & OP_WARMS))
			continue;

		struct call call = call_new(op);
		struct call_result result = { 0 };
		struct attempt attempt = attempt_at(execution, &call, NO_CALL, &result);

		run_call(execution, &attempt);
		succeeded &= result.status == CALL_OK;
	}
	return succeeded;
}
