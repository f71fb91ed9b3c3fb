/* The fault layer for the kernel's allocations, through the probe of a kernel that we built. */
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "guest/world/idle.h"
#include "guest/world/probe.h"
#include "inject/layer.h"
#include "inject/stack.h"
#include "scenario/capability.h"

#define MOST_POINTS_A_CALL 4096U
#define KNOWN_STACKS 256

/* Work that a call set off often runs only while a later call waits for it. */
static struct {
	int32_t call;
	uint16_t op;
	uint32_t seen;
} background = { .call = NO_CALL };

/* The probe serves one call at a time, though calls in two threads can overlap. */
static __thread bool holds_probe;

static void arm(struct probe_fault *probe, const struct call *call, enum fault_kind kind)
{
	int index = call_first_fault(call, kind);

	probe->seen = probe->fired = 0;
	probe->nth = index < 0 ? 0 : call->faults[index].target;
	probe->sticky = index >= 0 && call->faults[index].sticky;
	probe_set_site(probe, index < 0 ? "" : call->faults[index].site);
	probe->tid = kind == FAULT_KALLOC ? (uint32_t)gettid() : 0;
	__atomic_store_n(&probe->armed, 1, __ATOMIC_RELEASE);
}

static void before_call(struct injection *injection)
{
	struct probe_area *area = probe_area();

	/* A call in another thread may block for long, so it takes the probe only for a fault. */
	holds_probe =
		area && !area->task.armed &&
		(gettid() == getpid() || call_first_fault(injection->call, FAULT_KALLOC) >= 0);
	if (!holds_probe)
		return;
	if (call_first_fault(injection->call, FAULT_KWORK) >= 0)
		idle_wait();
	arm(&area->task, injection->call, FAULT_KALLOC);
	arm(&area->background, injection->call, FAULT_KWORK);
}

/* An allocation's stack is known only once it has failed, so its number identifies the site. */
static struct fault_point point_at(uint16_t call, uint16_t op, enum fault_kind kind, uint32_t nth)
{
	return (struct fault_point){
		.call = call,
		.kind = (uint8_t)kind,
		.nth = nth,
		.site = (uint32_t)hash_number(nth, (uint64_t)kind << 16 | op),
		.function = "kmalloc",
	};
}

static void describe_stack(const struct probe_fault *probe, const char *path, char *stack)
{
	static struct {
		uint64_t key;
		char stack[STACK_TEXT];
	} known[KNOWN_STACKS];
	uint64_t key =
		XXH64(probe->stack, MIN(probe->depth, PROBE_STACK_DEPTH) * sizeof(uint64_t), 0);
	typeof(known[0]) *slot = &known[key % KNOWN_STACKS];

	if (slot->key != key) {
		auto_text lines = { 0 };
		struct error ignored;

		file_read(path, 1 << 16, &lines, &ignored);
		stack_from_kernel(text_str(&lines), slot->stack, STACK_TEXT);
		slot->key = key;
	}
	memcpy(stack, slot->stack, STACK_TEXT);
}

static void note_fired(struct injection *injection, const struct probe_fault *probe,
		       enum fault_kind kind, const char *stack_path)
{
	if (!probe->fired || call_first_fault(injection->call, kind) < 0)
		return;

	struct fired_fault fired = {
		.point = point_at(injection->index, injection->call->op, kind, probe->nth),
		.fault = (uint8_t)call_first_fault(injection->call, kind),
	};

	describe_stack(probe, stack_path, fired.stack);
	report_add_fired(injection->report, &fired);
}

static void add_points(struct report *report, uint16_t call, uint16_t op, enum fault_kind kind,
		       uint32_t before, uint32_t count)
{
	for (uint32_t nth = before + 1; nth <= MIN(before + count, MOST_POINTS_A_CALL); nth++) {
		struct fault_point point = point_at(call, op, kind, nth);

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

	if (!holds_probe)
		return;
	area->task.armed = 0;
	if (call_first_fault(call, FAULT_KWORK) >= 0)
		idle_wait();
	area->background.armed = 0;
	injection->report->calls[injection->index].nearness =
		probe_take_nearness(injection->report);
	if (background.call == NO_CALL || !only_waits(call_op(call)))
		background = (typeof(background)){ injection->index, call->op, 0 };
	add_points(injection->report, injection->index, call->op, FAULT_KALLOC, 0, area->task.seen);
	add_points(injection->report, (uint16_t)background.call, background.op, FAULT_KWORK,
		   background.seen, area->background.seen);
	background.seen += area->background.seen;
	note_fired(injection, &area->task, FAULT_KALLOC, PROBE_TASK_STACK);
	note_fired(injection, &area->background, FAULT_KWORK, PROBE_BACKGROUND_STACK);
}

static void finish(struct report *report MAYBE_UNUSED)
{
	background.call = NO_CALL;
}

static bool unstick(struct probe_fault *probe)
{
	if (!probe->armed || !probe->sticky || !probe->fired)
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

	bool in_task = unstick(&area->task), in_background = unstick(&area->background);

	return in_task || in_background;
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

	note_fired(&injection, &area->task, FAULT_KALLOC, PROBE_TASK_STACK);
	note_fired(&injection, &area->background, FAULT_KWORK, PROBE_BACKGROUND_STACK);
}

static uint32_t start(void)
{
	return (probe_area() ? CAN_FAIL_KALLOC : 0) |
	       (probe_has_sites() ? CAN_FAIL_KALLOC_BY_SITE : 0);
}

FAULT_LAYER(kernel, .start = start, .before_call = before_call, .after_call = after_call,
	    .finish = finish, .lift = lift, .salvage = salvage);
