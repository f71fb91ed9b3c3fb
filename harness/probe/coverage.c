// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Coverage of the RDMA modules in every context. KCOV follows one task, and so
 * misses the receive path and the work queues.
 *
 * A block is known by its "place": its module's number and its offset there.
 * Unlike its address, that survives a reload and is the same in every guest,
 * since all guests load their modules in the same order.
 */
#include <linux/bitmap.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/version.h>
#include <linux/vmalloc.h>

#include "internal.h"

#define PLACES ((PROBE_MOST_MODULES + 1) * PROBE_MODULE_SPAN)
/* A call takes five bytes, so no two of them end in the same four. */
#define GRAIN 4
#define BLOCKS (PLACES / GRAIN)

/* Without KASLR, modules are packed from the bottom of their area. */
static u32 page_place[SZ_256M / PAGE_SIZE];
static unsigned long *blocks __read_mostly;

static __always_inline u32 place_of(unsigned long pc)
{
	unsigned long page = (pc - MODULES_VADDR) / PAGE_SIZE;

	if (page >= ARRAY_SIZE(page_place) || !page_place[page])
		return 0;
	return page_place[page] + pc % PAGE_SIZE;
}

u32 rxefuzz_place(unsigned long pc)
{
	return place_of(pc);
}

/* An edge joins two blocks of one context, however the contexts interleave. */
static __always_inline unsigned int context_slot(void)
{
	if (in_task())
		return (unsigned int)current->pid % PROBE_TASK_SLOTS;
	return PROBE_TASK_SLOTS + (unsigned int)raw_smp_processor_id() % PROBE_CPU_SLOTS;
}

static void notrace note_block(u32 place)
{
	struct probe_blocks *log = &rxefuzz_area->blocks;
	u32 slot;

	if (test_and_set_bit(place / GRAIN, blocks))
		return;
	slot = atomic_fetch_inc((atomic_t *)&log->count);
	if (slot < PROBE_MOST_BLOCKS)
		log->places[slot] = place;
}

static __always_inline void note_target(struct probe_targets *targets, u32 place)
{
	u32 target = targets->slots[PROBE_TARGET_SLOT(place)];

	if (target % (1U << PROBE_NEARNESS_SHIFT) == place)
		targets->nearest = max(targets->nearest, target >> PROBE_NEARNESS_SHIFT);
}

void __sanitizer_cov_trace_pc(void);

void notrace __sanitizer_cov_trace_pc(void)
{
	u32 place = place_of(_RET_IP_ - 1), block = place / GRAIN;
	struct probe_coverage *coverage = &rxefuzz_area->coverage;
	u16 here = hash_32(block, PROBE_EDGE_BITS);
	u16 *previous;
	u8 *count;

	if (!block)
		return;
	if (!test_bit(block, blocks))
		note_block(place);
	if (rxefuzz_area->targets.are_set)
		note_target(&rxefuzz_area->targets, place);

	previous = &coverage->previous[context_slot()];
	count = &coverage->edges[here ^ *previous];
	*count += *count != U8_MAX;
	/* The shift tells A to B from B to A, and one tight loop from another. */
	*previous = here >> 1;
}
EXPORT_SYMBOL(__sanitizer_cov_trace_pc);

static unsigned long module_text(const struct module *module, unsigned long *size)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0)
	*size = module->mem[MOD_TEXT].size;
	return (unsigned long)module->mem[MOD_TEXT].base;
#else
	*size = module->core_layout.text_size;
	return (unsigned long)module->core_layout.base;
#endif
}

/* While a module is coming, its symbols still include those that it imports. */
static bool is_instrumented(const struct module *module)
{
	const struct mod_kallsyms *symbols = rcu_dereference_raw(module->kallsyms);
	unsigned int i;

	for (i = 0; i < symbols->num_symtab; i++)
		if (symbols->symtab[i].st_value == (unsigned long)__sanitizer_cov_trace_pc)
			return true;
	return false;
}

/* The module's entry in the shared list, which an instrumented one is added to; else -1. */
static int module_index(const struct module *module, unsigned long state)
{
	static DEFINE_MUTEX(lock);
	char(*names)[PROBE_NAME_SIZE] = rxefuzz_area->modules;
	int i = 0;

	mutex_lock(&lock);
	while (i < PROBE_MOST_MODULES && *names[i] &&
	       strncmp(names[i], module->name, PROBE_NAME_SIZE))
		i++;
	if (i == PROBE_MOST_MODULES)
		i = -1;
	else if (state == MODULE_STATE_COMING && is_instrumented(module))
		strscpy(names[i], module->name, PROBE_NAME_SIZE);
	else if (!*names[i])
		i = -1;
	mutex_unlock(&lock);
	return i;
}

static int module_changed(struct notifier_block *self, unsigned long state, void *data)
{
	const struct module *module = data;
	int index = module_index(module, state);
	bool present = state != MODULE_STATE_GOING;
	unsigned long size, start, first, pages, i;

	if (index < 0)
		return NOTIFY_DONE;
	start = module_text(module, &size);
	first = (start - MODULES_VADDR) / PAGE_SIZE;
	pages = DIV_ROUND_UP(size, PAGE_SIZE);
	if (size > PROBE_MODULE_SPAN || first + pages > ARRAY_SIZE(page_place)) {
		pr_err("rxefuzz: %s is out of the probe's reach\n", module->name);
		return NOTIFY_DONE;
	}

	for (i = 0; i < pages; i++)
		page_place[first + i] =
			present ? (index + 1) * PROBE_MODULE_SPAN + i * PAGE_SIZE : 0;
	return NOTIFY_OK;
}

static struct notifier_block module_watcher = {
	.notifier_call = module_changed,
};

int __init rxefuzz_coverage_init(void)
{
	blocks = vzalloc(BLOCKS / BITS_PER_BYTE);
	if (!blocks)
		return -ENOMEM;
	return register_module_notifier(&module_watcher);
}
