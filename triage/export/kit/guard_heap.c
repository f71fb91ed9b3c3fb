/* An allocator under which a use after free or an overrun crashes. */
#include <sys/mman.h>

/* A block ends at a page that cannot be touched, and its size is at the start of its mapping. */
static void *guarded_memalign(size_t alignment, size_t size)
{
	size_t padded = (size + alignment - 1) & -alignment, span = (padded + 8191) & -4096UL;
	char *start = mmap(NULL, span + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED || mprotect(start, span, PROT_READ | PROT_WRITE))
		return NULL;
	*(size_t *)start = size;
	memset(start + span - padded + size, 0xa5, padded - size);
	return start + span - padded;
}

static size_t *guarded_size(void *block)
{
	return (size_t *)(((size_t)block & -4096UL) - 4096);
}

/* The addresses are never used again. */
static void guarded_free(void *block)
{
	char *start, *end;

	if (!block)
		return;
	start = (char *)guarded_size(block);
	for (end = (char *)block + *guarded_size(block); (size_t)end % 4096; end++)
		if (*end != (char)0xa5)
			abort();
	mmap(start, end - start, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

#define guarded_malloc(size) guarded_memalign(16, size)
#define guarded_calloc(count, size) guarded_memalign(16, (count) * (size))

static void *guarded_realloc(void *old, size_t size)
{
	void *block = guarded_memalign(16, size);

	if (block && old) {
		memcpy(block, old, size < *guarded_size(old) ? size : *guarded_size(old));
		guarded_free(old);
	}
	return block;
}
