#include "host/kernel/profile.h"

#include "base/embed.h"

EMBED(kbuild_memory_options, "harness/host/kernel/data/memory.config");
EMBED(kbuild_debug_options, "harness/host/kernel/data/debug.config");

/* RDMA code hands these the locks, lists, timers and work items inside its objects. */
static const char *const helpers[] = {
	"build_utility.o", "list_debug.o", "mutex.o",	 "provoke.o",	"refcount.o", "rwsem.o",
	"spinlock.o",	   "timer.o",	   "usercopy.o", "workqueue.o", "xarray.o",   NULL,
};

static const struct kernel_profile profiles[] = {
	{ "fast", "", NULL },
	{ "memory", kbuild_memory_options, helpers },
	{ "debug", kbuild_debug_options, NULL },
};

const struct kernel_profile *kernel_profile_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (streq(profiles[i].name, name))
			return &profiles[i];
	return NULL;
}
