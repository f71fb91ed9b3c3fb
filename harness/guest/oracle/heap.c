/*
 * Blocks that a library allocated during a call, and that nothing points at any more. What a
 * library keeps by design can be reached from its variables, and so is never among them.
 */
#include "guest/oracle/heap.h"

#include <link.h>

#include "guest/oracle/keepers.h"
#include "guest/oracle/oracle.h"
#include "inject/blocks.h"

/* The marks of blocks that are no leak, or not yet known to be one. Other marks are calls. */
#define UNMARKED (-1)
#define IN_USE (-2)

struct scan {
	struct block *blocks;
	size_t count;
	/* For each block, the call that its leak is put down to. */
	int32_t *marks;
	/* The mark that is being spread, and the last other call's mark that it ran into. */
	int32_t mark, met;
	/* Blocks that are marked, and whose contents are yet to be looked through. */
	size_t *pending, pending_count;
	/* The C library's variables are being read. Its allocator leaves stale pointers there. */
	bool in_libc;
};

static const struct objects *consulted;
static uintptr_t *before_unload;
static size_t before_unload_count;

static void scan_free(struct scan *scan)
{
	free(scan->blocks);
	free(scan->marks);
	free(scan->pending);
}

#define auto_scan AUTO(scan_free) struct scan

static void reach(struct scan *scan, size_t index)
{
	if (scan->marks[index] == UNMARKED) {
		scan->marks[index] = scan->mark;
		scan->pending[scan->pending_count++] = index;
	} else if (scan->marks[index] != IN_USE && scan->marks[index] != scan->mark) {
		scan->met = scan->marks[index];
	}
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

	if (offset < MAX(size, 1) && !is_allocators &&
	    (!scan->in_libc || scan->blocks[low].by_libc))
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
static int look_through_library(struct dl_phdr_info *library, size_t size MAYBE_UNUSED,
				void *argument)
{
	struct scan *scan = argument;

	scan->in_libc = stack_is_libc((uintptr_t)library->dlpi_phdr);
	for (size_t i = 0; *library->dlpi_name && i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
			look_through(scan, library->dlpi_addr + segment->p_vaddr, segment->p_memsz);
		if (segment->p_type == PT_TLS && library->dlpi_tls_data)
			look_through(scan, (uintptr_t)library->dlpi_tls_data, segment->p_memsz);
	}
	scan->in_libc = false;
	return 0;
}

static void spread(struct scan *scan)
{
	while (scan->pending_count) {
		const struct block *block = &scan->blocks[scan->pending[--scan->pending_count]];

		look_through(scan, block->address, block->size);
	}
}

/* Marks what the libraries can still reach. */
static struct scan scan_heap(void)
{
	struct scan scan = { .mark = IN_USE };

	scan.count = blocks_copy(&scan.blocks);
	scan.marks = xcalloc(scan.count, sizeof(*scan.marks));
	scan.pending = xcalloc(scan.count, sizeof(*scan.pending));
	for (size_t i = 0; i < scan.count; i++)
		scan.marks[i] = UNMARKED;
	for (size_t i = 0; i < scan.count; i++)
		if (scan.blocks[i].born == NO_CALL)
			reach(&scan, i);
	if (scan.count)
		dl_iterate_phdr(look_through_library, &scan);
	spread(&scan);
	return scan;
}

/* Marks the blocks of objects whose keeper is @forgotten, or else excused, and all they reach. */
static void mark_kept(struct scan *scan, bool forgotten)
{
	for (size_t i = 0; i < scan->count; i++) {
		int32_t born = scan->blocks[i].born;
		int64_t keeper = keeper_of_call(consulted, born);

		if (keeper == NO_HANDLE ?
			    forgotten || born == NO_CALL || !consulted->at[born].made_excused :
			    consulted->at[keeper].forgotten != forgotten)
			continue;
		scan->mark = forgotten ? (int32_t)keeper : IN_USE;
		reach(scan, i);
		spread(scan);
	}
}

/* The block behind a forgotten handle has leaked, whatever may still point at it. */
static void mark_forgotten_handles(struct scan *scan)
{
	for (size_t i = 0; i < scan->count; i++) {
		const struct block *block = &scan->blocks[i];

		if (block->born != NO_CALL && consulted->at[block->born].forgotten &&
		    (uintptr_t)consulted->at[block->born].value == block->address)
			scan->marks[i] = block->born;
	}
}

static bool is_forgotten(int32_t mark)
{
	return consulted->at[mark].forgotten;
}

/* Lost blocks that point at one another are one leak, put down to the latest of their calls. */
static void mark_lost(struct scan *scan, size_t index)
{
	int32_t own = scan->blocks[index].born;

	scan->mark = scan->met = own;
	reach(scan, index);
	spread(scan);
	if (scan->met == own || is_forgotten(scan->met))
		return;
	for (size_t i = 0; i < scan->count; i++)
		if (scan->marks[i] == MIN(own, scan->met))
			scan->marks[i] = MAX(own, scan->met);
}

static void report_block(const struct block *block, int32_t mark, struct report *report)
{
	struct leak leak = {
		.item.resource = "heap",
		.born = block->born,
		.level = LEAK_IN_PROCESS,
		.in_release = block->in_release,
		.is_kept = true,
		.kept_by = mark,
		.unreleased = object_remains(
			&consulted->at[objects_subject(consulted, (size_t)block->born)]),
	};

	SET_TEXT(leak.item.what, "%zu bytes", block->size);
	stack_name(&block->frames, leak.stack, sizeof(leak.stack));
	report_add_leak(report, &leak);
}

static void report_lost(struct report *report)
{
	if (!blocks_fingerprint())
		return;

	auto_scan scan = scan_heap();

	mark_kept(&scan, true);
	mark_forgotten_handles(&scan);
	mark_kept(&scan, false);
	for (size_t i = 0; i < scan.count; i++)
		if (scan.marks[i] == UNMARKED)
			mark_lost(&scan, i);
	for (size_t i = 0; i < scan.count; i++)
		if (scan.marks[i] != IN_USE)
			report_block(&scan.blocks[i], scan.marks[i], report);
}

static uint64_t digest(void)
{
	static uint64_t scanned, lost;

	if (scanned == blocks_fingerprint())
		return lost;
	scanned = blocks_fingerprint();

	auto_scan scan = scan_heap();

	lost = 0;
	for (size_t i = 0; i < scan.count; i++)
		lost += scan.marks[i] == UNMARKED;
	return lost;
}

void heap_consult(const struct objects *objects)
{
	consulted = objects;
}

void heap_before_unload(void)
{
	auto_scan scan = scan_heap();

	free(TAKE(before_unload));
	before_unload_count = 0;
	for (size_t i = 0; i < scan.count; i++)
		if (scan.marks[i] == IN_USE && scan.blocks[i].born != NO_CALL)
			*APPEND(before_unload, before_unload_count) = scan.blocks[i].address;
}

void heap_after_unload(void)
{
	for (size_t i = 0; i < before_unload_count; i++)
		blocks_disown(before_unload[i]);
}

ORACLE(heap, .traits = ORACLE_LATE, .digest = digest, .report = report_lost);
