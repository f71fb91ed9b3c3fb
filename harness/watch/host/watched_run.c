#include "watch/host/watched_run.h"

#include "scenario/scenario.h"

static struct watch_point point_of(const struct event *event, const struct process *process)
{
	struct watch_point point = { .call_site = event->head.site,
				     .site = event->head.handle,
				     .process = process,
				     .call = event->head.call };

	SET_TEXT(point.op, "%s", event->head.op);
	SET_TEXT(point.allocator, "%s", event->text);
	return point;
}

/* Lets the remaining processes finish their work, and stops them once the job is quiet. */
static void wind_down(struct watched_run *watched)
{
	if (!watched->winds_down)
		run_send(&watched->run, FRAME_WIND_DOWN, NULL, 0);
	watched->winds_down = true;
}

/* A peer may wait for ever for a process that the fault ended. That is no bug, so wind down. */
static void note_end(struct watched_run *watched, const struct process *process)
{
	if (process && process == watched->fired.process && process->fate != FATE_RUNNING)
		wind_down(watched);
}

static void handle_event(struct watched_run *watched, const char *bytes, size_t length)
{
	struct event event;

	if (length < sizeof(event.head) || length >= sizeof(event))
		return;
	memcpy(&event, bytes, length);
	event.text[length - sizeof(event.head)] = '\0';
	event.head.op[sizeof(event.head.op) - 1] = '\0';
	if (event.head.kind == EVENT_SITE) {
		stacks_learn(&watched->watch->stacks, event.head.site, event.text);
		return;
	}

	const struct process *process = inventory_enter(&watched->inventory, &event, clock_now());

	if (!process)
		return;
	if (event.head.kind == EVENT_POINT)
		*APPEND(watched->points, watched->point_count) = point_of(&event, process);
	else if (event.head.kind == EVENT_FIRED)
		watched->fired = point_of(&event, process);
	else if (event.head.kind == EVENT_FAILED)
		watched->call_failed |= event.head.call == watched->fired.call;
	else if (event.head.kind == EVENT_CALL)
		recording_add(&watched->recording, process, &event);
	note_end(watched, process);
}

static void handle_holdings(struct watched_run *watched, const char *bytes, size_t length)
{
	if (length < sizeof(struct holdings))
		return;

	auto_free struct holdings *holdings = xcalloc(1, length);

	memcpy(holdings, bytes, length);
	holdings->program[sizeof(holdings->program) - 1] = '\0';
	note_end(watched,
		 inventory_reconcile(&watched->inventory, holdings,
				     (length - sizeof(*holdings)) / sizeof(holdings->at[0]),
				     clock_now()));
}

static void on_frame(struct run *run, enum frame_kind kind, const char *bytes, size_t length)
{
	struct watched_run *watched = (struct watched_run *)run;

	if (kind == FRAME_EVENT) {
		handle_event(watched, bytes, length);
	} else if (kind == FRAME_HOLDINGS) {
		handle_holdings(watched, bytes, length);
	} else if (kind == FRAME_STUCK) {
		watched->is_stuck = true;
		SET_TEXT(watched->stuck_in, "%.*s", (int)length, bytes);
	} else if (kind == FRAME_STATUS && !watched->watch->time) {
		/* Under --time, a daemon that the program left behind runs until that is up. */
		watched->end = clock_now();
		wind_down(watched);
	}
}

static void collect_kernel_report(struct watched_run *watched)
{
	struct guest *guest = &watched->watch->session.guest;
	struct verdict *verdict = &watched->verdict;
	const struct scenario none = { 0 };

	verdict_reset(verdict, &none);
	verdict->guest_fate = watched->run.guest_fate;
	text_puts(&verdict->log, text_str(&watched->run.log));
	if (guest_is_running(guest))
		report_import(verdict->report, &guest->qemu.wire->report, &none);
	verdict->report->head.ending = watched->is_stuck ? ENDING_STUCK : ENDING_DONE;
	SET_TEXT(verdict->report->head.stack, "%s", watched->stuck_in);
}

int watched_run_execute(struct watched_run *watched, struct watch *watch, micros timeout,
			struct error *error)
{
	struct run *run = &watched->run;

	watched->watch = watch;
	watched->must_end = timeout && (!watch->time || timeout < watch->time);
	run->arguments = &watch->arguments;
	run->flags |= JOB_WATCHED;
	run->input = &watch->input;
	run->time_limit = watched->must_end ? timeout : watch->time;
	run->on_frame = on_frame;

	int err = session_run(&watch->session, run, error);

	if (err)
		return err;
	watched->end = watched->end ?: clock_now();
	watch->input.is_complete = true;
	collect_kernel_report(watched);
	return 0;
}

void watched_run_free(struct watched_run *watched)
{
	run_free(&watched->run);
	inventory_free(&watched->inventory);
	free(watched->points);
	recording_free(&watched->recording);
	verdict_free(&watched->verdict);
	*watched = (struct watched_run){ 0 };
}
