#include "guest/exec/call.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <signal.h>

#include "guest/runtime/library.h"
#include "guest/world/idle.h"
#include "inject/blocks.h"

#define NO_ERRNO (-1)

/* False if a handle is missing, or if the handles are from different device contexts. */
static bool gather_values(struct step *step, struct call_result *result)
{
	const struct arg *args = call_op(step->call)->args;

	for (size_t i = 0; args[i].name; i++) {
		int64_t value = step->call->args[i];

		if (args[i].type != ARG_HANDLE) {
			step->values[i] = args[i].to_string ? (intptr_t)args[i].to_string(value) :
							      (intptr_t)value;
			continue;
		}
		if (value == NO_HANDLE) {
			step->values[i] = args[i].kind->flags & KIND_DESCRIPTOR ? -1 : 0;
			continue;
		}
		if (!object_is_usable(step->objects, value))
			return false;

		struct object *object = step_object(step, i);

		object->context = object_context(object) ?: object->context;

		intptr_t its_context = args[i].passing ? 0 : object_context(object);

		if (step->context && its_context && step->context != its_context)
			return false;
		step->context = step->context ?: its_context;
		step->values[i] = object->value;
		result->state = result->state * 31 + object->state * 2 + !!object->users + 1;
	}
	return true;
}

/* The object that the call would release, or NO_HANDLE. */
static int64_t find_released(const struct step *step)
{
	const struct op *op = call_op(step->call);

	if (op->detaches)
		return objects_attachment(step->objects, step->call, op->detaches);
	return op->args[0].released ? step->call->args[0] : NO_HANDLE;
}

/* Some drivers take their contexts away when a device is removed. Every destroy then succeeds. */
static bool has_lost_context(const struct attempt *attempt)
{
	struct ibv_context *context = (struct ibv_context *)attempt->step.context;
	struct ibv_device_attr ignored;

	return attempt->after_removal && context && ibv_query_device(context, &ignored) == EIO;
}

static bool is_legal(struct attempt *attempt)
{
	struct step *step = &attempt->step;
	const struct op *op = call_op(step->call);
	int64_t released = attempt->released;

	if (released == NO_HANDLE)
		return !op->detaches && !op->skips(step);

	const struct object *object = &step->objects->at[released];

	if (object->borrowed || (object->users && op->in_use == IN_USE_SKIPPED) ||
	    (object->pins && op->in_use != IN_USE_ORPHANS))
		return false;
	if (object->users && op->in_use == IN_USE_REFUSED && has_lost_context(attempt))
		return false;
	return !op->skips(step);
}

static int error_of(const struct op *op, intptr_t returned, int last_errno)
{
	intptr_t none = op->makes && (op->makes->flags & KIND_DESCRIPTOR) ? -1 : 0;

	switch (op->fails) {
	case FAILS_no_handle:
		return returned == none ? last_errno ?: NO_ERRNO : 0;
	case FAILS_minus_one:
	case FAILS_negative:
		return returned < 0 ? last_errno ?: NO_ERRNO : 0;
	case FAILS_returned_errno:
		return returned == -1 ? last_errno ?: NO_ERRNO : (int)labs(returned);
	default:
		return 0;
	}
}

/* False if this version of the library lacks a function that the op needs. */
static bool invoke(struct step *step, struct injection *injection, bool *made)
{
	const struct op *op = call_op(step->call);
	volatile bool exists = false;

	if (injection)
		layers_before_call(injection);
	if (setjmp(library_lacks_function) == 0) {
		errno = 0;

		intptr_t returned = op->call(step);

		step->error = error_of(op, returned, errno);
		*made = step->made || (!step->error && op->makes && !(op->flags & OP_MAY_NOT_MAKE));
		if (op->fails == FAILS_no_handle && *made)
			step->made = returned;
		exists = true;
	}
	if (injection)
		layers_after_call(injection);
	return exists;
}

static int64_t find_lender(const struct step *step)
{
	const struct op *op = call_op(step->call);

	if (!op->lender)
		return NO_HANDLE;
	for (size_t i = 0; op->args[i].name; i++)
		if (op->args[i].kind == op->lender)
			return step->call->args[i];

	int64_t attachment = objects_attachment(step->objects, step->call, op->lender);

	return attachment == NO_HANDLE ? step->call->args[0] : attachment;
}

static void record_made(struct step *step)
{
	const struct op *op = call_op(step->call);
	struct object *object = &step->objects->at[step->index];

	*object = (struct object){
		.kind = op->makes,
		.value = step->made,
		.life = LIFE_HELD,
		.state = op->made_state,
		.borrowed = op->flags & OP_BORROWS,
		.owner = find_lender(step),
	};
	object->context = (object->value ? object_context(object) : 0) ?: step->context;
	for (size_t i = 0; !object->borrowed && op->args[i].name; i++)
		if (!op->args[i].passing)
			object_hold(step->objects, step->index, call_handle(step->call, i));
}

static void record_success(struct step *step)
{
	const struct op *op = call_op(step->call);

	for (size_t i = 0; op->args[i].name; i++) {
		if (call_handle(step->call, i) == NO_HANDLE)
			continue;

		struct object *object = step_object(step, i);

		object->state = (object->state | op->args[i].sets) & ~op->args[i].clears;
		if (op->flags & OP_FORGETS) {
			object->life = object->borrowed ? LIFE_GONE : LIFE_LOST;
			object->forgotten = !object->borrowed;
		}
	}
}

/* Returns true if the object still had users. */
static bool record_release(struct step *step, size_t released, struct call_result *result)
{
	const struct op *op = call_op(step->call);
	bool in_use = step->objects->at[released].users;

	if (step->error && !(op->flags & OP_ALWAYS_RELEASES))
		return false;
	if (in_use && op->in_use == IN_USE_REFUSED && !step->raced)
		result->breach = BREACH_RELEASED_IN_USE;
	object_end(step->objects, released);
	return in_use;
}

static bool wants_retry(const struct call *call, const struct call_result *result)
{
	for (unsigned int i = 0; i < call->fault_count; i++)
		if (call->faults[i].retry && (result->fired & BIT(i)))
			return true;
	return false;
}

/* Only calls that make or release are retried: any other may have taken effect as it failed. */
static void check_failure(struct attempt *attempt)
{
	struct step *step = &attempt->step;
	const struct op *op = call_op(step->call);

	if (step->error == NO_ERRNO && op->fails != FAILS_negative)
		attempt->result->breach = BREACH_NO_ERRNO;
	if (attempt->made || !(op->makes || attempt->released != NO_HANDLE) ||
	    (op->flags & (OP_MAY_NOT_MAKE | OP_ALWAYS_RELEASES | OP_CONSUMES)))
		return;
	if (invoke(step, NULL, &attempt->made) && step->error && !attempt->waiter.interrupted)
		attempt->result->breach = BREACH_RETRY_FAILED;
}

uint32_t call_patience(const struct call *call)
{
	const struct arg *args = call_op(call)->args;
	uint32_t wait_ms = 0;

	for (size_t i = 0; args[i].name; i++)
		wait_ms += args[i].is_wait ? (uint32_t)call->args[i] : 0;
	return wait_ms;
}

bool call_prepare(struct attempt *attempt)
{
	struct step *step = &attempt->step;
	const struct op *op = call_op(step->call);
	struct error ignored;

	attempt->result->status = CALL_SKIPPED;
	if (!gather_values(step, attempt->result) || library_bind(op->family->library, &ignored))
		return false;
	attempt->released = find_released(step);
	if (!is_legal(attempt))
		return false;
	attempt->result->status = CALL_NOT_REACHED;
	attempt->blocks = op->blocks(step);
	attempt->waiter.patience_ms = (int)call_patience(step->call);
	attempt->refusals_before = command_refusals();
	sem_init(&attempt->waiter.returned, 0, 0);
	return true;
}

static void note_result(const struct attempt *attempt)
{
	const struct step *step = &attempt->step;
	struct call_result *result = attempt->result;
	int error = step->error == EINTR && attempt->waiter.interrupted ? ETIME : step->error;

	result->status = !error ? CALL_OK : error == ETIME ? CALL_TIMEOUT : CALL_FAILED;
	result->error = (uint16_t)(error == NO_ERRNO ? EIO : error);
	result->told = step->told;
}

static void *perform(void *argument)
{
	struct attempt *attempt = argument;
	struct step *step = &attempt->step;

	if (attempt->cleans_up)
		blocks_set_release((int32_t)step->index);
	attempt->invoked =
		invoke(step, attempt->injects ? &attempt->injection : NULL, &attempt->made);
	blocks_set_call(NO_CALL);
	if (attempt->invoked)
		note_result(attempt);
	else
		attempt->result->status = CALL_SKIPPED;
	if (step->error && wants_retry(step->call, attempt->result))
		check_failure(attempt);
	sem_post(&attempt->waiter.returned);
	return NULL;
}

static void *watch(void *waiter)
{
	waiter_watch(waiter);
	return NULL;
}

void call_make(struct attempt *attempt)
{
	if (!attempt->blocks) {
		perform(attempt);
		return;
	}
	attempt->waiter.thread = pthread_self();

	pthread_t interrupter = thread_start(THREAD_INTERRUPTER, watch, &attempt->waiter);

	perform(attempt);
	pthread_join(interrupter, NULL);
}

void call_start(struct attempt *attempt, int head_start_us)
{
	/* Work that earlier calls set off must not count as this call's. */
	if (call_first_fault(attempt->step.call, FAULT_PREEMPT_WORK) >= 0)
		idle_wait_patiently();
	attempt->waiter.thread = thread_start(THREAD_RACER, perform, attempt);
	if (call_has_stop(attempt->step.call))
		idle_wait_patiently();
	else if (head_start_us)
		thread_lend_time(attempt->waiter.thread, head_start_us);
	else if (attempt->blocks)
		idle_wait();
	else
		sched_yield();
}

void call_join(struct attempt *attempt)
{
	sigset_t all, before;

	/* The agent's signal that asks for a stack must reach the thread that hangs. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if (attempt->blocks)
		waiter_watch(&attempt->waiter);
	pthread_join(attempt->waiter.thread, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* After a failed system call, or a failure that it hides, nobody knows what a release has left. */
static bool fault_broke_release(const struct attempt *attempt)
{
	const struct call *call = attempt->step.call;

	for (unsigned int i = 0; i < call->fault_count; i++)
		if ((attempt->result->fired & BIT(i)) && !fault_types[call->faults[i].kind].stops &&
		    (call->faults[i].kind == FAULT_SYSCALL || !attempt->result->error ||
		     (call_op(call)->flags & OP_ALWAYS_RELEASES)))
			return true;
	return false;
}

static void record_clean_up(const struct attempt *attempt)
{
	const struct step *step = &attempt->step;
	const struct refusals before = attempt->refusals_before, now = command_refusals();
	bool releases = attempt->released != NO_HANDLE;
	bool denied = now.verbs != before.verbs || now.cm != before.cm;

	if (step->index == (size_t)NO_CALL)
		return;

	struct object *object =
		&step->objects->at[releases ? (size_t)attempt->released :
					      objects_subject(step->objects, step->index)];

	object->context = object->context ?: step->context;
	if (releases)
		object->release = step->error || denied || now.busy != before.busy ?
					  RELEASE_REFUSED :
					  RELEASE_DONE;
	object->excused |= attempt->injection.broke_clean_up ||
			   (releases && fault_broke_release(attempt)) ||
			   (attempt->after_removal && denied);
	/* What a user inside the kernel makes stays until its device is removed. */
	object->excused |= op_starts_kernel_user(call_op(step->call));
}

bool call_record(struct attempt *attempt)
{
	struct step *step = &attempt->step;
	struct call_result *result = attempt->result;
	bool releases = attempt->released != NO_HANDLE, orphaned = false;

	if (!attempt->invoked)
		return false;
	if (attempt->made)
		record_made(step);
	if (!step->error)
		record_success(step);
	if (releases)
		orphaned = record_release(step, (size_t)attempt->released, result);
	record_clean_up(attempt);
	call_op(step->call)->then(step);
	result->breach = result->breach ?: step->breach;
	return orphaned;
}
