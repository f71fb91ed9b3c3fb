#include "guest/world/features.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"
#include "guest/runtime/library.h"
#include "scenario/address.h"
#include "scenario/capability.h"

#define SEARCH_DEADLINE SECONDS(60)

static const struct {
	enum capability capability;
	const char *library, *function;
} newest_functions[] = {
	{ CAN_WRITE_CM_EVENTS, LIBRDMACM, "rdma_write_cm_event" },
	{ CAN_REPOLL, LIBRDMACM, "repoll_create" },
	{ CAN_ALLOC_BUF, LIBIBVERBS, "ibv_export_buf_dmabuf_fd" },
};

/* A kernel that knows the command misses the id: ENOENT. An older one says EINVAL. */
static bool kernel_writes_cm_events(void)
{
	enum {
		WRITE_CM_EVENT = 24,
		USER_EVENT = 18
	};
	const struct {
		uint32_t command;
		uint16_t in, out;
		uint32_t id, reserved, event, status;
		char parameters[496];
	} request = { .command = WRITE_CM_EVENT,
		      .in = sizeof(request) - 8,
		      .id = UINT32_MAX,
		      .event = USER_EVENT };
	auto_close int fd = open("/dev/infiniband/rdma_cm", O_RDWR | O_CLOEXEC);

	return fd >= 0 && write(fd, &request, sizeof(request)) < 0 && errno == ENOENT;
}

static uint32_t find_functions(void)
{
	uint32_t found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(newest_functions); i++) {
		void *library = dlopen(newest_functions[i].library, RTLD_LAZY);

		if (library && dlsym(library, newest_functions[i].function))
			found |= newest_functions[i].capability;
	}
	if ((found & CAN_WRITE_CM_EVENTS) && !kernel_writes_cm_events())
		found &= ~(uint32_t)CAN_WRITE_CM_EVENTS;
	return found;
}

/* Where the advice gets as far as the driver, the driver refuses this unknown key. */
static bool device_prefetches(struct ibv_context *context)
{
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_sge nowhere = { .length = 1 };

	return pd && ibv_advise_mr(pd, IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH,
				   &nowhere, 1) == EINVAL;
}

/* The child exits next, which releases what this has made. */
static uint32_t find_paging(void)
{
	struct error ignored;
	struct ibv_device **device =
		library_bind(LIBIBVERBS, &ignored) ? NULL : ibv_get_device_list(NULL);

	while (device && *device && !streq(ibv_get_device_name(*device), device_string(0)))
		device++;

	struct ibv_context *context = device && *device ? ibv_open_device(*device) : NULL;
	struct ibv_device_attr_ex attributes;

	if (!context || ibv_query_device_ex(context, NULL, &attributes) ||
	    !(attributes.odp_caps.general_caps & IBV_ODP_SUPPORT))
		return 0;
	return CAN_PAGE_ON_DEMAND | (device_prefetches(context) ? CAN_PREFETCH : 0);
}

uint32_t features_find(void)
{
	uint32_t *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = shared == MAP_FAILED ? -1 : fork();

	if (child < 0)
		return 0;
	if (child == 0) {
		*shared = find_functions();
		*shared |= find_paging();
		_exit(0);
	}
	if (process_wait(child, deadline_in(SEARCH_DEADLINE)) == -ETIMEDOUT)
		kill(child, SIGKILL);

	uint32_t found = *shared;

	munmap(shared, sizeof(*shared));
	return found;
}
