// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Fails the Nth slab allocation made for RDMA code. The kernel's own fail-nth
 * reaches neither work queues nor softirqs, and counts unrelated allocations.
 */
#include <linux/fault-inject.h>
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/kasan.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include <asm/sections.h>

#include "../slab.h"
#include "internal.h"

static bool within(unsigned long pc, const char *start, const char *end)
{
	return pc >= (unsigned long)start && pc < (unsigned long)end;
}

#ifdef CONFIG_REF_TRACKER
#include <linux/ref_tracker.h>

/* Only the debug profile has it, and a scenario must fail the same allocation in both. */
static bool in_ref_tracker(unsigned long pc)
{
	static unsigned long size;
	unsigned long start = (unsigned long)ref_tracker_alloc, offset;

	if (!size)
		kallsyms_lookup_size_offset(start, &size, &offset);
	return pc - start < size;
}
#else
static bool in_ref_tracker(unsigned long pc)
{
	return false;
}
#endif

/*
 * RDMA code that was merely interrupted did not ask for the allocation. That
 * goes for page faults too: failing one would fail a copy to user space, which
 * is a fault of its own kind.
 */
unsigned long rxefuzz_rdma_caller(const unsigned long *stack, unsigned int depth)
{
	unsigned int i;

	for (i = 0; i < depth; i++) {
		if (rxefuzz_place(stack[i]))
			return stack[i];
		if (in_ref_tracker(stack[i]) ||
		    within(stack[i], __entry_text_start, __entry_text_end) ||
		    within(stack[i], __softirqentry_text_start, __softirqentry_text_end))
			return 0;
	}
	return 0;
}

static struct probe_fault *armed_fault(void)
{
	struct probe_area *area = rxefuzz_area;
	struct probe_fault *task;

	if (!area)
		return NULL;
	if (!in_task() || (current->flags & PF_KTHREAD))
		return smp_load_acquire(&area->background.armed) ? &area->background : NULL;

	task = &area->task;
	if (!smp_load_acquire(&task->armed) || (task->tid && task->tid != current->pid))
		return NULL;
	return task;
}

/* The debugging tools' own caches would make the profiles count differently. */
static bool may_fail(const struct kmem_cache *cache, gfp_t flags)
{
	return !(flags & __GFP_NOFAIL) && !(cache->flags & (SLAB_NOLEAKTRACE | SLAB_DEBUG_OBJECTS));
}

/* Whether @caller lies in that function, or in a compiler's copy of it. */
static noinline bool is_in(const char *function, unsigned long caller)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, caller - 1);
	name[strcspn(name, ". ")] = '\0';
	return !strncmp(name, function, PROBE_NAME_SIZE - 1);
}

bool rxefuzz_awaits_site(struct probe_fault *fault, char *site, unsigned long caller, u32 seen)
{
	if (!*site)
		return false;
	if (!is_in(site, caller) || --fault->nth)
		return true;
	fault->nth = seen;
	*site = '\0';
	return false;
}

static u32 hash_frames(const unsigned long *stack, unsigned int depth)
{
	u32 all = 0, innermost = 0;

	while (depth--) {
		u32 place = rxefuzz_place(stack[depth]);

		if (!place)
			continue;
		all = (rol32(all, 7) ^ place) * GOLDEN_RATIO_32;
		innermost = place;
	}
	return hash_32(innermost, 16) << 16 | all >> 16;
}

bool rxefuzz_fires(struct probe_fault *fault, char *site, struct probe_origin *origins,
		   const unsigned long *stack, unsigned int depth)
{
	const unsigned long *caller = stack;
	u32 nth, seen = atomic_inc_return((atomic_t *)&fault->seen);

	while (*caller < MODULES_VADDR)
		caller++;
	if (seen - 1 < PROBE_MOST_ORIGINS)
		origins[seen - 1] = (struct probe_origin){ hash_frames(stack, depth),
							   rxefuzz_place(*caller - 1) };
	if (rxefuzz_awaits_site(fault, site, *caller, seen))
		return false;
	nth = READ_ONCE(fault->nth);
	if (!nth || seen < nth || (seen > nth && !fault->sticky))
		return false;

	if (seen == nth) {
		memcpy(fault->stack, stack, depth * sizeof(*stack));
		fault->depth = depth;
	}
	atomic_inc((atomic_t *)&fault->fired);
	return true;
}

static noinline bool fault_fires(struct probe_fault *fault, const struct kmem_cache *cache)
{
	struct probe_area *area = rxefuzz_area;
	char *site = fault == &area->task ? area->task_site : area->background_site;
	struct probe_origin *origins =
		fault == &area->task ? area->origins.task : area->origins.background;
	unsigned long stack[PROBE_STACK_DEPTH];
	/* Leave out this function and its caller. */
	unsigned int depth = stack_trace_save(stack, ARRAY_SIZE(stack), 2);

	if (!rxefuzz_rdma_caller(stack, depth) ||
	    !rxefuzz_fires(fault, site, origins, stack, depth))
		return false;
	if (fault->fired == 1)
		fault->size = cache->object_size;
	return true;
}

int rxefuzz_should_failslab(struct kmem_cache *cache, gfp_t flags);

int rxefuzz_should_failslab(struct kmem_cache *cache, gfp_t flags)
{
	struct probe_fault *fault = armed_fault();

	if (fault && may_fail(cache, flags) && fault_fires(fault, cache))
		return -ENOMEM;
	return should_failslab(cache, flags);
}

static int stack_show(struct seq_file *file, void *unused)
{
	const struct probe_fault *fault = file->private;
	u32 depth = min_t(u32, READ_ONCE(fault->depth), PROBE_STACK_DEPTH);
	u32 i;

	for (i = 0; i < depth; i++)
		seq_printf(file, "%pB\n", (void *)fault->stack[i]);
	return 0;
}

int __init rxefuzz_show_stack(struct proc_dir_entry *dir, const char *name,
			      struct probe_fault *fault)
{
	return proc_create_single_data(name, 0400, dir, stack_show, fault) ? 0 : -ENOMEM;
}

int __init rxefuzz_fault_init(struct proc_dir_entry *dir)
{
	return rxefuzz_show_stack(dir, "task_fault", &rxefuzz_area->task) ?:
		       rxefuzz_show_stack(dir, "background_fault", &rxefuzz_area->background);
}
