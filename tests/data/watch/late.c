/* Loads rdma-core at run time, in the way that its argument names, and leaks one PD or two fds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static void *library;
static const char *version;

static void *(*find(const char *name))(void *)
{
	return version ? dlvsym(library, name, version) : dlsym(library, name);
}

static int unload_cm(void)
{
	library = dlopen("librdmacm.so.1", RTLD_NOW);
	find("rdma_free_devices")(find("rdma_get_devices")(NULL));
	return dlclose(library);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (strcmp(argv[1], "unload") == 0)
		return unload_cm();
	library = dlopen("libibverbs.so.1", RTLD_NOW);
	version = strncmp(argv[1], "IBVERBS", strlen("IBVERBS")) == 0 ? argv[1] : NULL;

	void **devices = find("ibv_get_device_list")(NULL);
	void *context = find("ibv_open_device")(devices[0]);

	/* Calling the C library's own dlsym() bypasses every wrapper. */
	if (strcmp(argv[1], "unseen") == 0) {
		void *(*plain_dlsym)(void *, const char *) =
			dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym");
		void *(*alloc_pd)(void *) = plain_dlsym(library, "ibv_alloc_pd");

		return !alloc_pd(context);
	}

	bool made = find("ibv_alloc_pd")(context);

	find("ibv_close_device")(context);
	return !made;
}
