/* The fault layer for the kernel's allocations, copies and waits, through a built kernel's probe.
 */
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "guest/world/idle.h"
#include "guest/world/probe.h"
#include "inject/layer.h"
#include "inject/stack.h"
#include "scenario/capability.h"

#define MOST_POINTS_A_CALL PROBE_MOST_ORIGINS
#define KNOWN_STACKS 256

_Static_assert(MAX_SITE == PROBE_NAME_SIZE, "a fault's site goes to the probe as it is");

/* Work that a call set off often runs only while a later call waits for it. */
static struct {
	int32_t call;
	uint16_t op;
	uint32_t seen;
} background = { .call = NO_CALL };

/* The probe serves one call at a time, though calls in two threads can overlap. */
static __thread pid_t probe_holder;

/* The faults that hit the calling thread itself. */
static const enum fault_kind task_kinds[] = { FAULT_KALLOC, FAULT_KPAGE, FAULT_COPYOUT,
					      FAULT_SIGNAL };

/* The part of the probe that makes one kind of fault. */
struct slot {
	/* NULL if this kernel has none. */
	struct probe_fault *fault;
	/* NULL if this kernel cannot aim at a function. */
	char *site;
	/* The file that shows where it fired. */
	const char *stack_path;
};

static const enum probe_call probe_calls[FAULT_KINDS] = {
	[FAULT_KPAGE] = PROBE_PAGES,
	[FAULT_COPYOUT] = PROBE_COPYOUT,
	[FAULT_SIGNAL] = PROBE_WAIT,
};

static struct slot slot_of(enum fault_kind kind)
{
	static const char *const stack_paths[PROBE_CALLS] = { PROBE_CALL_FAULT_STACK "0",
							      PROBE_CALL_FAULT_STACK "1",
							      PROBE_CALL_FAULT_STACK "2" };
	struct probe_area *area = probe_area();

	if (kind == FAULT_KALLOC)
		return (struct slot){ &area->task, probe_has_sites() ? area->task_site : NULL,
				      PROBE_TASK_STACK };
	if (kind == FAULT_KWORK)
		return (struct slot){ &area->background,
				      probe_has_sites() ? area->background_site : NULL,
				      PROBE_BACKGROUND_STACK };
	if (!probe_has_calls())
		return (struct slot){ 0 };

	enum probe_call call = probe_calls[kind];

	return (struct slot){ &area->calls[call].fault, area->calls[call].site, stack_paths[call] };
}

static void arm(const struct call *call, enum fault_kind kind)
{
	const struct slot slot = slot_of(kind);
	const int index = call_first_fault(call, kind);
	const struct fault *fault = index < 0 ? &(const struct fault){ 0 } : &call->faults[index];

	if (!slot.fault)
		return;
	slot.fault->seen = slot.fault->fired = 0;
	slot.fault->nth = fault->target;
	slot.fault->sticky = fault->sticky;
	if (slot.site)
		memcpy(slot.site, fault->site, PROBE_NAME_SIZE);
	slot.fault->tid = kind == FAULT_KWORK ? 0 : (uint32_t)probe_holder;
	__atomic_store_n(&slot.fault->armed, 1, __ATOMIC_RELEASE);
}

static bool has_task_fault(const struct call *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(task_kinds); i++)
		if (call_first_fault(call, task_kinds[i]) >= 0)
			return true;
	return false;
}

/* A signal interrupts a wait only if it has a handler. */
static void take_signal(int signal_number MAYBE_UNUSED)
{
}

static void before_call(struct injection *injection)
{
	const struct call *call = injection->call;
	struct probe_area *area = probe_area();
	pid_t thread = area && !area->task.armed ? gettid() : 0;

	/* A call in another thread may block for long, so it takes the probe only for a fault. */
	probe_holder = thread && (thread == getpid() || has_task_fault(call)) ? thread : 0;
	if (!probe_holder)
		return;
	if (call_first_fault(call, FAULT_KWORK) >= 0)
		idle_wait();
	if (call_first_fault(call, FAULT_SIGNAL) >= 0)
		sigaction(PROBE_SIGNAL, &(struct sigaction){ .sa_handler = take_signal }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(task_kinds); i++)
		arm(call, task_kinds[i]);
	arm(call, FAULT_KWORK);
}

/* Of the point that the probe has counted as number @nth since it was armed. */
static struct probe_origin origin_of(enum fault_kind kind, uint32_t nth)
{
	const struct probe_origins *origins = &probe_area()->origins;

	if (!probe_has_origins() || nth - 1 >= PROBE_MOST_ORIGINS)
		return (struct probe_origin){ 0 };
	if (kind == FAULT_KALLOC || kind == FAULT_KWORK)
		return (kind == FAULT_KALLOC ? origins->task : origins->background)[nth - 1];
	return origins->calls[probe_calls[kind]][nth - 1];
}

/* A point's whole stack is known only once it has failed, so its number identifies the site. */
static struct fault_point point_at(uint16_t call, uint16_t op, enum fault_kind kind,
				   uint32_t before, uint32_t nth)
{
	const struct probe_origin origin = origin_of(kind, nth);
	struct fault_point point = {
		.call = call,
		.kind = (uint8_t)kind,
		.nth = before + nth,
		.site = (uint32_t)hash_number(before + nth, (uint64_t)kind << 16 | op),
		.origin = origin.frames,
		.place = probe_host_place(origin.place),
	};

	strncpy(point.function, fault_types[kind].kernel_function, sizeof(point.function) - 1);
	return point;
}

static void describe_stack(const struct slot *slot, char *stack)
{
	const struct probe_fault *probe = slot->fault;
	static struct {
		uint64_t key;
		char stack[STACK_TEXT];
	} known[KNOWN_STACKS];
	uint64_t key =
		XXH64(probe->stack, MIN(probe->depth, PROBE_STACK_DEPTH) * sizeof(uint64_t), 0);
	typeof(known[0]) *entry = &known[key % KNOWN_STACKS];

	if (entry->key != key) {
		auto_text lines = { 0 };
		struct error ignored;

		file_read(slot->stack_path, 1 << 16, &lines, &ignored);
		stack_from_kernel(text_str(&lines), entry->stack, STACK_TEXT);
		entry->key = key;
	}
	memcpy(stack, entry->stack, STACK_TEXT);
}

static void note_fired(struct injection *injection, enum fault_kind kind)
{
	const struct slot slot = slot_of(kind);

	if (!slot.fault || !slot.fault->fired || call_first_fault(injection->call, kind) < 0)
		return;

	struct fired_fault fired = {
		.point = point_at(injection->index, injection->call->op, kind, 0, slot.fault->nth),
		.fault = (uint8_t)call_first_fault(injection->call, kind),
	};

	describe_stack(&slot, fired.stack);
	report_add_fired(injection->report, &fired);
}

static void note_all_fired(struct injection *injection)
{
	for (size_t i = 0; i < ARRAY_SIZE(task_kinds); i++)
		note_fired(injection, task_kinds[i]);
	note_fired(injection, FAULT_KWORK);
}

static void add_points(struct report *report, uint16_t call, uint16_t op, enum fault_kind kind,
		       uint32_t before, uint32_t count)
{
	for (uint32_t nth = 1; nth <= count && before + nth <= MOST_POINTS_A_CALL; nth++) {
		struct fault_point point = point_at(call, op, kind, before, nth);

		report_add_point(report, &point);
	}
}

static bool only_waits(const struct op *op)
{
	for (const struct arg *arg = op->args; arg->name; arg++)
		if (arg->is_wait)
			return !op_starts_kernel_user(op);
	return false;
}

static void after_call(struct injection *injection)
{
	struct probe_area *area = probe_area();
	const struct call *call = injection->call;

	if (!probe_holder)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(task_kinds); i++) {
		struct probe_fault *fault = slot_of(task_kinds[i]).fault;

		if (!fault)
			continue;
		fault->armed = 0;
		add_points(injection->report, injection->index, call->op, task_kinds[i], 0,
			   fault->seen);
	}
	if (call_first_fault(call, FAULT_KWORK) >= 0)
		idle_wait();
	area->background.armed = 0;
	injection->report->calls[injection->index].nearness =
		probe_take_nearness(injection->report);
	if (background.call == NO_CALL || !only_waits(call_op(call)))
		background = (typeof(background)){ injection->index, call->op, 0 };
	add_points(injection->report, (uint16_t)background.call, background.op, FAULT_KWORK,
		   background.seen, area->background.seen);
	background.seen += area->background.seen;
	note_all_fired(injection);
}

static void finish(struct report *report MAYBE_UNUSED)
{
	background.call = NO_CALL;
}

static bool unstick(struct probe_fault *probe)
{
	if (!probe || !probe->armed || !probe->sticky || !probe->fired)
		return false;
	probe->sticky = 0;
	return true;
}

/* Some kernel code, such as TCP, retries an allocation until it succeeds. That is no hang. */
static bool lift(void)
{
	struct probe_area *area = probe_area();

	if (!area)
		return false;

	bool lifted = unstick(&area->background);

	for (size_t i = 0; i < ARRAY_SIZE(task_kinds); i++)
		lifted |= unstick(slot_of(task_kinds[i]).fault);
	return lifted;
}

static void salvage(const struct scenario *scenario, struct report *report)
{
	const struct probe_area *area = probe_area();
	int32_t index = report->head.at_call;

	if (!area || !area->background.armed || index == NO_CALL)
		return;

	struct injection injection = { .call = &scenario->calls[index],
				       .index = (uint16_t)index,
				       .report = report };

	note_all_fired(&injection);
}

static uint32_t start(void)
{
	return (probe_area() ? CAN_FAIL_KALLOC : 0) |
	       (probe_has_sites() ? CAN_FAIL_KALLOC_BY_SITE : 0) |
	       (probe_has_calls() ? CAN_FAIL_KERNEL_CALLS : 0);
}

FAULT_LAYER(kernel, .start = start, .before_call = before_call, .after_call = after_call,
	    .finish = finish, .lift = lift, .salvage = salvage);
