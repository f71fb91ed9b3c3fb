/*
 * Blocks that a library allocated during a call, and that nothing points at any more. What a
 * library keeps by design can be reached from its variables, and so is never among them.
 */
#include <link.h>

#include "guest/oracle/oracle.h"
#include "inject/blocks.h"

struct scan {
	struct block *blocks;
	size_t count;
	bool *reached;
	/* Blocks that are reached, and whose contents are yet to be looked through. */
	size_t *pending, pending_count;
};

static void reach(struct scan *scan, size_t index)
{
	if (!scan->reached[index])
		scan->pending[scan->pending_count++] = index;
	scan->reached[index] = true;
}

static void follow(struct scan *scan, uintptr_t pointer)
{
	size_t low = 0, high = scan->count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		*(scan->blocks[middle].address <= pointer ? &low : &high) = middle;
	}
	size_t offset = pointer - scan->blocks[low].address, size = scan->blocks[low].size;
	/* glibc points at its next chunk, whose header overlaps this block's last word. */
	bool is_allocators = offset && offset % 16 == 0 && offset + 8 >= size;

	if (offset < MAX(size, 1) && !is_allocators)
		reach(scan, low);
}

static void look_through(struct scan *scan, uintptr_t start, size_t size)
{
	const struct block *last = &scan->blocks[scan->count - 1];
	uintptr_t lowest = scan->blocks->address, span = last->address + last->size - lowest;
	const uintptr_t *word = (const uintptr_t *)((start + sizeof(*word) - 1) & -sizeof(*word));

	for (; (uintptr_t)(word + 1) <= start + size; word++)
		if (*word - lowest <= span)
			follow(scan, *word);
}

/* This program's own variables hold the handles of released objects, so they do not count. */
static int look_through_library(struct dl_phdr_info *library, size_t size MAYBE_UNUSED, void *scan)
{
	for (size_t i = 0; *library->dlpi_name && i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
			look_through(scan, library->dlpi_addr + segment->p_vaddr, segment->p_memsz);
		if (segment->p_type == PT_TLS && library->dlpi_tls_data)
			look_through(scan, (uintptr_t)library->dlpi_tls_data, segment->p_memsz);
	}
	return 0;
}

/* Returns how many are lost, and adds them to @report unless that is NULL. */
static size_t find_lost(struct report *report)
{
	auto_free struct block *blocks = NULL;
	size_t count = blocks_copy(&blocks), lost = 0;
	auto_free bool *reached = xcalloc(count, sizeof(*reached));
	auto_free size_t *pending = xcalloc(count, sizeof(*pending));
	struct scan scan = { blocks, count, reached, pending, 0 };

	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (blocks[i].born == NO_CALL)
			reach(&scan, i);
	dl_iterate_phdr(look_through_library, &scan);
	while (scan.pending_count) {
		const struct block *block = &blocks[pending[--scan.pending_count]];

		look_through(&scan, block->address, block->size);
	}
	for (size_t i = 0; i < count; i++) {
		struct leak leak = { .item.resource = "heap", .born = blocks[i].born };

		lost += !reached[i];
		if (reached[i] || !report)
			continue;
		leak.level = LEAK_IN_PROCESS;
		SET_TEXT(leak.item.what, "%zu bytes", blocks[i].size);
		stack_name(&blocks[i].frames, leak.stack, sizeof(leak.stack));
		report_add_leak(report, &leak);
	}
	return lost;
}

static uint64_t digest(void)
{
	static uint64_t scanned, lost;

	if (scanned != blocks_fingerprint()) {
		scanned = blocks_fingerprint();
		lost = find_lost(NULL);
	}
	return lost;
}

static void report_lost(struct report *report)
{
	if (blocks_fingerprint())
		find_lost(report);
}

ORACLE(heap, .traits = ORACLE_LATE, .digest = digest, .report = report_lost);
