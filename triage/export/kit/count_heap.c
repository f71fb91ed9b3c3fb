/* The process's heap. */
#include <malloc.h>

/* malloc counts the blocks in its own caches as in use, so fill those caches first. */
static long count_heap(void)
{
	void *volatile blocks[16];

	for (size_t size = 24; size <= 1032; size += 16) {
		for (int i = 0; i < 16; i++)
			blocks[i] = malloc(size);
		for (int i = 0; i < 16; i++)
			free(blocks[i]);
	}
	return mallinfo2().uordblks + mallinfo2().hblkhd;
}
