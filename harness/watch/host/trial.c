#include "watch/host/trial.h"

#include "scenario/scenario.h"

static struct point point_of(const struct event *event, const struct process *process)
{
	struct point point = { .call_site = event->head.site,
			       .site = event->head.handle,
			       .process = process,
			       .call = event->head.call };

	SET_TEXT(point.op, "%s", event->head.op);
	SET_TEXT(point.allocator, "%s", event->text);
	return point;
}

/* Lets the remaining processes finish their work, and stops them once the job is quiet. */
static void wind_down(struct trial *trial)
{
	if (!trial->winds_down)
		run_send(&trial->run, FRAME_WIND_DOWN, NULL, 0);
	trial->winds_down = true;
}

/*
 * If the fault ended a process, its peer may wait for ever. That is no bug, so wind the job down.
 */
static void note_end(struct trial *trial, const struct process *process)
{
	if (process && process == trial->fired.process && process->fate != FATE_RUNNING)
		wind_down(trial);
}

static void handle_event(struct trial *trial, const char *bytes, size_t length)
{
	struct event event;

	if (length < sizeof(event.head) || length >= sizeof(event))
		return;
	memcpy(&event, bytes, length);
	event.text[length - sizeof(event.head)] = '\0';
	event.head.op[sizeof(event.head.op) - 1] = '\0';
	if (event.head.kind == EVENT_SITE) {
		stacks_learn(&trial->watch->stacks, event.head.site, event.text);
		return;
	}

	const struct process *process = ledger_enter(&trial->ledger, &event, clock_now());

	if (!process)
		return;
	if (event.head.kind == EVENT_POINT)
		*APPEND(trial->points, trial->point_count) = point_of(&event, process);
	else if (event.head.kind == EVENT_FIRED)
		trial->fired = point_of(&event, process);
	else if (event.head.kind == EVENT_FAILED)
		trial->call_failed |= event.head.call == trial->fired.call;
	else if (event.head.kind == EVENT_CALL)
		recording_add(&trial->recording, process, &event);
	note_end(trial, process);
}

static void handle_holdings(struct trial *trial, const char *bytes, size_t length)
{
	if (length < sizeof(struct holdings))
		return;

	auto_free struct holdings *holdings = xcalloc(1, length);

	memcpy(holdings, bytes, length);
	holdings->program[sizeof(holdings->program) - 1] = '\0';
	note_end(trial, ledger_reconcile(&trial->ledger, holdings,
					 (length - sizeof(*holdings)) / sizeof(holdings->at[0]),
					 clock_now()));
}

static void hear(struct run *run, enum frame_kind kind, const char *bytes, size_t length)
{
	struct trial *trial = (struct trial *)run;

	if (kind == FRAME_EVENT) {
		handle_event(trial, bytes, length);
	} else if (kind == FRAME_HOLDINGS) {
		handle_holdings(trial, bytes, length);
	} else if (kind == FRAME_STUCK) {
		trial->is_stuck = true;
		SET_TEXT(trial->stuck_in, "%.*s", (int)length, bytes);
	} else if (kind == FRAME_STATUS && !trial->watch->time) {
		/*
		 * Under --time, a daemon that the program left behind runs for the whole time
		 * instead.
		 */
		trial->end = clock_now();
		wind_down(trial);
	}
}

static void collect_kernel_report(struct trial *trial)
{
	struct guest *guest = &trial->watch->session.guest;
	struct verdict *verdict = &trial->verdict;
	const struct scenario none = { 0 };

	verdict_reset(verdict, &none);
	verdict->guest_fate = trial->run.guest_fate;
	text_puts(&verdict->log, text_str(&trial->run.log));
	if (guest_is_running(guest))
		report_import(verdict->report, &guest->qemu.wire->report, &none);
	verdict->report->head.ending = trial->is_stuck ? ENDING_STUCK : ENDING_DONE;
	SET_TEXT(verdict->report->head.stack, "%s", trial->stuck_in);
}

int trial_run(struct trial *trial, struct watch *watch, micros timeout, struct error *error)
{
	struct run *run = &trial->run;

	trial->watch = watch;
	trial->must_end = timeout && (!watch->time || timeout < watch->time);
	run->arguments = &watch->arguments;
	run->flags |= JOB_WATCHED;
	run->input = &watch->input;
	run->time_limit = trial->must_end ? timeout : watch->time;
	run->hear = hear;

	int err = session_run(&watch->session, run, error);

	if (err)
		return err;
	trial->end = trial->end ?: clock_now();
	watch->input.is_complete = true;
	collect_kernel_report(trial);
	return 0;
}

void trial_free(struct trial *trial)
{
	run_free(&trial->run);
	ledger_free(&trial->ledger);
	free(trial->points);
	recording_free(&trial->recording);
	verdict_free(&trial->verdict);
	*trial = (struct trial){ 0 };
}
