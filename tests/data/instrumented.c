/* A wrapper around the real librdmacm, which the tests build with coverage instrumentation. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <rdma/rdma_cma.h>

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context,
		   enum rdma_port_space space)
{
	typeof(rdma_create_id) *real = dlsym(RTLD_NEXT, "rdma_create_id");

	if (!real)
		goto err_missing;
	return real(channel, id, context, space);

err_missing:
	errno = ENOSYS;
	return -1;
}
