#include "watch/host/inventory.h"

#include <search.h>

#include "base/hash.h"

struct process *inventory_process(const struct inventory *inventory, int32_t pid)
{
	for (size_t i = inventory->process_count; i-- > 0;)
		if (inventory->processes[i]->pid == pid)
			return inventory->processes[i];
	return NULL;
}

static struct process *add_process(struct inventory *inventory, int32_t pid, const char *program)
{
	struct process *process = xcalloc(1, sizeof(*process));

	process->pid = pid;
	process->program = xasprintf("%.*s", (int)strcspn(program, "\n"), program);
	process->family_root = process;
	*APPEND(inventory->processes, inventory->process_count) = process;
	return process;
}

struct process *inventory_add_unwatched(struct inventory *inventory, int32_t pid,
					const char *program, micros now)
{
	struct process *earlier = inventory_process(inventory, pid);

	if (earlier && earlier->fate == FATE_RUNNING) {
		earlier->fate = FATE_REPLACED;
		earlier->ended = now;
	}
	return add_process(inventory, pid, program);
}

static struct process *enter_loaded(struct inventory *inventory, const struct event *event,
				    micros now)
{
	struct process *process =
		inventory_add_unwatched(inventory, event->head.pid, event->text, now);

	process->is_watched = true;
	process->command = hash_string(0, event->text);
	return process;
}

static struct process *enter_forked(struct inventory *inventory, const struct event_head *event)
{
	struct process *parent = inventory_process(inventory, (int32_t)event->handle);
	struct process *child = parent ? add_process(inventory, event->pid, parent->program) : NULL;

	if (!child)
		return NULL;
	child->is_watched = true;
	child->parent = parent;
	child->forked_at = event->clock;
	child->family_root = parent->family_root;
	child->command = hash_number(parent->command, 1);
	return child;
}

static int compare_objects(const void *a, const void *b)
{
	const struct object *left = a, *right = b;

	if (left->maker != right->maker)
		return (uintptr_t)left->maker < (uintptr_t)right->maker ? -1 : 1;
	return ((int)left->thing - (int)right->thing) ?:
		       (left->handle > right->handle) - (left->handle < right->handle);
}

static struct object *find_own(const struct inventory *inventory, struct process *maker,
			       enum thing thing, uint64_t handle)
{
	struct object **found =
		tfind(&(struct object){ .maker = maker, .thing = thing, .handle = handle },
		      &inventory->index, compare_objects);

	return found && !(*found)->died ? *found : NULL;
}

bool process_sees(const struct process *process, const struct object *object)
{
	uint64_t before = UINT64_MAX;

	for (; process && process != object->maker; process = process->parent)
		before = process->forked_at;
	return process && object->clock < before;
}

static struct object *find_visible(const struct inventory *inventory, struct process *process,
				   enum thing thing, uint64_t handle)
{
	for (struct process *maker = process; maker; maker = maker->parent) {
		struct object *object = find_own(inventory, maker, thing, handle);

		if (object && process_sees(process, object))
			return object;
	}
	return NULL;
}

struct object *inventory_add_object(struct process *maker, enum thing thing, micros now)
{
	struct object *object = xcalloc(1, sizeof(*object));

	*object = (struct object){ .thing = thing, .maker = maker, .fd = -1, .born = now };
	*APPEND(maker->family_root->objects, maker->family_root->object_count) = object;
	maker->uses_rdma = true;
	return object;
}

static void enter_made(struct inventory *inventory, struct process *process, enum thing thing,
		       const struct event *event, micros now)
{
	const struct event_head *head = &event->head;
	struct object *object = find_own(inventory, process, thing, head->handle);

	/* An inner call has reported this object already; now the outer call returns it. */
	if (object && object->call == head->call) {
		object->nested = object->nested && head->nested;
		return;
	}
	/* The address was reused: another thread released the object and has yet to report it. */
	if (object)
		object->died = now;
	object = inventory_add_object(process, thing, now);
	SET_TEXT(object->op, "%s", head->op);
	SET_TEXT(object->what, "%s", event->text);
	object->site = head->site;
	object->call = head->call;
	object->handle = head->handle;
	object->clock = head->clock;
	object->context = find_visible(inventory, process, THING_CONTEXT, head->context);
	object->kernel_handle = head->kernel_handle;
	object->fd = head->fd;
	object->nested = head->nested;

	struct object **slot = tsearch(object, &inventory->index, compare_objects);

	if (slot)
		*slot = object;
}

static void enter_handed(struct inventory *inventory, struct process *process,
			 const struct event *event, micros now)
{
	enum thing thing = starts_with(event->text, "/dmabuf:") ? THING_DMABUF : THING_OTHER_FD;
	const struct object *known = find_visible(inventory, process, thing, event->head.handle);

	if (!known || (thing == THING_OTHER_FD && known->fd != event->head.fd))
		enter_made(inventory, process, thing, event, now);
}

static void enter_release(struct inventory *inventory, struct process *process,
			  const struct event_head *event, micros now)
{
	struct object *object = find_visible(inventory, process, event->thing, event->handle);

	/* An object made after the release began is a new one at the same address. */
	if (!object || (object->clock > event->call && object->call != event->call))
		return;
	/* A child closes only its own copy of a descriptor. */
	if (object->thing >= THING_COMP_CHANNEL && object->maker != process &&
	    !process_has_ended(object->maker))
		return;
	object->refused = event->kind == EVENT_REFUSED;
	object->died = object->refused ? 0 : now;
	object->released_by_library = event->nested || starts_with(event->op, "rdma_");
}

static void mark_objects(const struct process *process, const struct event_head *event)
{
	for (size_t i = process->family_root->object_count; i-- > 0;) {
		struct object *object = process->family_root->objects[i];

		if (event->kind == EVENT_FAILED && object->clock && object->clock < event->call)
			break;
		if (event->kind == EVENT_FAILED)
			object->call_failed |= object->call == event->call;
		else if (object->maker == process && object->thing == THING_CONTEXT)
			object->abandoned = object->nested;
	}
}

static void enter_signal(struct process *process, const struct event_head *event, micros now)
{
	if (event->handle != (uint64_t)SIGNAL_REPORT_STACK && process->fate == FATE_RUNNING) {
		process->fate = FATE_CRASHED;
		process->signal = (int)event->handle;
		process->ended = now;
	} else if (process->fate != FATE_STOPPED || process->last_site) {
		return;
	}
	process->last_site = event->site;
	process->last_call = event->call;
	SET_TEXT(process->last_op, "%s", event->op);
}

struct process *inventory_enter(struct inventory *inventory, const struct event *event, micros now)
{
	const struct event_head *head = &event->head;

	if (head->kind == EVENT_LOADED)
		return enter_loaded(inventory, event, now);
	if (head->kind == EVENT_FORKED)
		return enter_forked(inventory, head);

	struct process *process = inventory_process(inventory, head->pid);

	if (process && head->kind == EVENT_SIGNAL) {
		enter_signal(process, head, now);
		return process;
	}
	/* A process's other threads can still send events for a moment after its end. */
	if (!process || process->fate != FATE_RUNNING || head->thing >= THINGS)
		return NULL;
	process->uses_rdma |= *head->op != '\0';
	if (head->kind == EVENT_MADE)
		enter_made(inventory, process, head->thing, event, now);
	else if (head->kind == EVENT_HANDED)
		enter_handed(inventory, process, event, now);
	else if (head->kind == EVENT_RELEASED || head->kind == EVENT_REFUSED)
		enter_release(inventory, process, head, now);
	else if (head->kind == EVENT_FAILED || head->kind == EVENT_UNLOADED)
		mark_objects(process, head);
	return process;
}

static void free_nothing(void *object MAYBE_UNUSED)
{
}

void inventory_free(struct inventory *inventory)
{
	tdestroy(inventory->index, free_nothing);
	for (size_t i = 0; i < inventory->process_count; i++) {
		struct process *process = inventory->processes[i];

		for (size_t k = 0; k < process->object_count; k++)
			free(process->objects[k]);
		free(process->objects);
		free(process->program);
		free(process);
	}
	free(inventory->processes);
	*inventory = (struct inventory){ 0 };
}
