/* Turns the objects that a watched process left behind into findings. */
#include "base/hash.h"
#include "watch/host/judging.h"
#include "watch/host/leaks.h"
#include "wire/resource.h"

/* The link targets in /proc/PID/fd of the kinds that are descriptors. */
static const char *const descriptor_targets[THINGS] = {
	[THING_COMP_CHANNEL] = "anon_inode:[infinibandevent]",
	[THING_EVENT_CHANNEL] = "/dev/infiniband/rdma_cm",
	[THING_DMABUF] = "/dmabuf:",
	[THING_OTHER_FD] = "",
};

static const char *noun_of(enum thing thing)
{
	return thing == THING_DMABUF ? "dma-buf fd" : resource_of_thing(thing)->noun;
}

static const char *what_of(enum thing thing)
{
	return descriptor_targets[thing] ?: resource_of_thing(thing)->what ?: noun_of(thing);
}

/* A call without a wrapper, such as rsend(), can be named only from the stack. */
static const char *op_of(const struct judging *judging, const struct object *object)
{
	const struct stack *stack = stacks_get(judging->stacks, object->site);
	const char *outermost = object->nested && *stack_caller_name(stack) ?
					stack_library_function(stack, false) :
					"";

	return *outermost ? outermost : object->op;
}

static void add_entry(json_t *list, const char *resource, const char *what, json_t *made_by)
{
	json_t *earlier;
	size_t i;

	json_array_foreach(list, i, earlier) {
		json_t *maker = json_object_get(earlier, "made_by"),
		       *count = json_object_get(earlier, "count");

		if (streq(json_text(earlier, "resource"), resource) &&
		    streq(json_text(earlier, "what"), what) &&
		    (maker == made_by || json_equal(maker, made_by))) {
			json_integer_set(count, json_integer_value(count) + 1);
			return;
		}
	}
	json_array_append_new(list, json_pack("{s:s, s:o, s:i, s:O*}", "resource", resource, "what",
					      json_plain(what), "count", 1, "made_by", made_by));
}

static void add_leaked(const struct judging *judging, const struct object *object,
		       struct finding *finding)
{
	json_t *list = json_object_get(finding->facts, "leaked");
	json_auto_t *made_by =
		*object->op ?
			json_pack("{s:o, s:o}", "op", json_plain(op_of(judging, object)), "stack",
				  stack_json(stacks_get(judging->stacks, object->site))) :
			NULL;
	bool is_context = object->thing == THING_CONTEXT;

	add_entry(list, resource_of_thing(object->thing)->name,
		  *object->what && !is_context ? object->what : what_of(object->thing), made_by);
	if (is_context) {
		add_entry(list, "fd", object->what, made_by);
		add_entry(list, "fd", what_of(THING_COMP_CHANNEL), made_by);
	}
	json_object_set_new(finding->facts, "program", json_plain(object->maker->program));
}

static const char *verb_for(const struct object *object)
{
	return object->thing >= THING_COMP_CHANNEL ? "closed" : "freed";
}

static struct finding *add_leak(const struct judging *judging, const struct leftover *leftover,
				bool follows_fault)
{
	const struct object *head = leftover->head;
	auto_naming naming = { 0 };

	if (head->abandoned) {
		text_puts(&naming.title, "unloading librdmacm leaves its devices open");
		return judging_add_finding(judging, "leak", "library", &naming);
	}
	text_puts(&naming.title, noun_of(head->thing));
	if (*head->op)
		text_printf(&naming.title, " from %s", op_of(judging, head));
	else
		text_printf(&naming.title, "%s%s of %s",
			    streq(noun_of(head->thing), "fd") ? " " : "",
			    streq(noun_of(head->thing), "fd") ? what_of(head->thing) : "",
			    basename(head->maker->program));
	if (!leftover->blames_library)
		naming_add_caller(&naming, stacks_get(judging->stacks, head->site));
	text_printf(&naming.title, " is never %s", verb_for(head));
	if (follows_fault && head->maker == judging->watched->fired.process)
		naming_add_fault(judging, &naming, leftover->blames_library);
	else if (follows_fault)
		text_puts(&naming.title, " when another process fails");

	struct finding *finding = judging_add_finding(
		judging, "leak", leftover->blames_library ? "library" : "caller", &naming);

	if (leftover->grows)
		json_object_set_new(finding->facts, "growing", json_true());
	return finding;
}

static uint64_t leak_key(const struct object *object)
{
	return hash_number(object->site, object->thing);
}

static bool is_excused(const struct judging *judging, const struct object *object)
{
	for (size_t i = 0; i < judging->excused_count; i++)
		if (judging->excused[i] == leak_key(object))
			return true;
	return false;
}

void judging_excuse_baseline(struct judging *judging)
{
	const struct inventory *inventory = &judging->baseline->inventory;

	for (size_t i = 0; i < inventory->process_count; i++) {
		auto_leftovers leftovers =
			leftovers_of(inventory, inventory->processes[i], judging->baseline->end);

		for (size_t k = 0; k < leftovers.count; k++)
			if (!is_excused(judging, leftovers.at[k].object))
				*APPEND(judging->excused, judging->excused_count) =
					leak_key(leftovers.at[k].object);
	}
}

/*
 * Everything that one error path leaks is one finding. It is named after the object that keeps the
 * most others alive.
 */
static const struct leftover *error_path_head(const struct judging *judging,
					      const struct leftovers *leftovers)
{
	const struct leftover *best = NULL;

	for (size_t i = 0; i < leftovers->count; i++) {
		const struct leftover *leftover = &leftovers->at[i];

		if (leftover->object == leftover->head && !leftover->blames_library &&
		    !is_excused(judging, leftover->head) &&
		    (!best || leftover->head->thing < best->head->thing))
			best = leftover;
	}
	return best;
}

void judging_add_leftovers(const struct judging *judging, const struct process *process)
{
	const struct watched_run *watched = judging->watched;
	auto_leftovers leftovers = leftovers_of(&watched->inventory, process, watched->end);
	const struct leftover *path_head =
		watched->fired.process ? error_path_head(judging, &leftovers) : NULL;

	for (size_t i = 0; i < leftovers.count; i++) {
		const struct leftover *leftover = &leftovers.at[i];
		bool on_path = path_head && !leftover->blames_library;

		if (is_excused(judging, leftover->head) || is_excused(judging, leftover->object))
			continue;
		add_leaked(judging, leftover->object,
			   on_path ? add_leak(judging, path_head, true) :
				     add_leak(judging, leftover,
					      process == watched->fired.process &&
						      leftover->head->call == watched->fired.call));
	}
}
