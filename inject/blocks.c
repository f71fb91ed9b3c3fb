#include "inject/blocks.h"

#include <pthread.h>

#include "wire/report.h"

#define BUCKETS 1024U

void *__libc_malloc(size_t size);
void __libc_free(void *block);

struct record {
	struct record *next;
	uint64_t serial;
	struct block block;
};

static struct record *buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t last_serial, fingerprint;
static size_t count;
static bool keep_stacks;
static __thread int32_t current_call = NO_CALL;
static __thread bool releasing;

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void survive_fork(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

void blocks_set_call(int32_t call)
{
	current_call = call;
	releasing = false;
}

void blocks_set_release(int32_t maker)
{
	current_call = maker;
	releasing = true;
}

void blocks_keep_stacks(void)
{
	keep_stacks = true;
}

static struct record **find(const void *address)
{
	struct record **link = &buckets[((uintptr_t)address * 0x9e3779b97f4a7c15 >> 40) % BUCKETS];

	while (*link && (*link)->block.address != (uintptr_t)address)
		link = &(*link)->next;
	return link;
}

void blocks_add(void *address, size_t size, uintptr_t caller)
{
	/* The dynamic loader's blocks belong to no call: only a cached stack may point at them. */
	int32_t born = stack_place(caller).in_library ? current_call : NO_CALL;
	struct record *record = address ? __libc_malloc(sizeof(*record)) : NULL;

	if (!record)
		return;
	record->block.address = (uintptr_t)address;
	record->block.size = size;
	record->block.born = born;
	record->block.by_libc = stack_is_libc(caller);
	record->block.in_release = releasing;
	record->block.frames.count = 0;
	if (keep_stacks && born != NO_CALL)
		stack_capture(&record->block.frames);
	take_lock();

	struct record **link = find(address);

	record->serial = born == NO_CALL ? 0 : ++last_serial;
	record->next = *link;
	*link = record;
	fingerprint += record->serial;
	count++;
	drop_lock();
}

size_t blocks_remove(void *address)
{
	take_lock();

	struct record **link = find(address), *record = *link;
	size_t size = record ? record->block.size : 0;

	if (record) {
		*link = record->next;
		fingerprint -= record->serial;
		count--;
		/* The memory goes back to the heap, where a stale address would hide a leak. */
		explicit_bzero(&record->block.address, sizeof(record->block.address));
	}
	drop_lock();
	__libc_free(record);
	return size;
}

size_t blocks_size(void *address)
{
	take_lock();

	const struct record *record = *find(address);
	size_t size = record ? record->block.size : 0;

	drop_lock();
	return size;
}

void blocks_disown(uintptr_t address)
{
	take_lock();

	struct record *record = *find((void *)address);

	if (record) {
		fingerprint -= record->serial;
		record->serial = 0;
		record->block.born = NO_CALL;
	}
	drop_lock();
}

uint64_t blocks_fingerprint(void)
{
	return fingerprint;
}

static int compare_blocks(const void *a, const void *b)
{
	uintptr_t left = ((const struct block *)a)->address,
		  right = ((const struct block *)b)->address;

	return (left > right) - (left < right);
}

size_t blocks_copy(struct block **copy)
{
	size_t copied = 0;

	take_lock();
	*copy = xcalloc(count, sizeof(**copy));
	for (size_t i = 0; i < BUCKETS; i++)
		for (const struct record *record = buckets[i]; record; record = record->next)
			(*copy)[copied++] = record->block;
	drop_lock();
	qsort(*copy, copied, sizeof(**copy), compare_blocks);
	return copied;
}
