/* The wrappers of the C library: allocations for the sweep, and the export of dma-bufs. */
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "watch/preload/wrapper.h"

/* The wrappers call the next definition, since the program may bring its own allocator. */
#define MUST_FAIL call_allocation_must_fail(__func__, CALLER)

EXPORT void *malloc(size_t size)
{
	return MUST_FAIL ? NULL : REAL(malloc)(size);
}

EXPORT void *calloc(size_t count, size_t size)
{
	return MUST_FAIL ? NULL : REAL(calloc)(count, size);
}

EXPORT void *realloc(void *old, size_t size)
{
	return size && MUST_FAIL ? NULL : REAL(realloc)(old, size);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
	return MUST_FAIL ? ENOMEM : REAL(posix_memalign)(result, alignment, size);
}

static void made_dmabuf(int fd, uintptr_t caller)
{
	AUTO(call_end) struct wrapped_call call = call_begin("ioctl", MAKES, caller);
	struct stat status;

	if (fstat(fd, &status) == 0)
		call_report(&call, (struct event_head){ .kind = EVENT_MADE,
							.thing = THING_DMABUF,
							.handle = status.st_ino,
							.fd = fd });
}

/* A test that skips may never register its dma-buf, so the export itself is tracked. */
EXPORT int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;

	va_start(rest, request);

	void *argument = va_arg(rest, void *);
	int result = REAL(ioctl)(fd, request, argument);

	va_end(rest);
	if (result >= 0 && (request == UDMABUF_CREATE || request == UDMABUF_CREATE_LIST))
		made_dmabuf(result, CALLER);
	else if (result >= 0 && request == DMA_HEAP_IOCTL_ALLOC)
		made_dmabuf((int)((struct dma_heap_allocation_data *)argument)->fd, CALLER);
	return result;
}
