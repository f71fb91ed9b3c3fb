/* The table of RDMA's users inside the kernel. Each has its row beside its ops. */
#pragma once

#include "scenario/op.h"

#define MAX_USER_MODULES 4
#define MAX_USER_FOLDERS 2

struct user_module {
	const char *name, *options;
};

struct kernel_user {
	const char *name;
	/* The bit that its ops require: KERNEL_USER_CAPABILITY(), with a number of its own. */
	uint32_t capability;
	/* What to do about a kernel that lacks it. */
	const char *cure;
	/* They are put into the guest's image, and loaded in this order at boot. */
	struct user_module modules[MAX_USER_MODULES + 1];
	/* Its folders in the kernel's source, each ending in a slash. Their modules are covered. */
	const char *folders[MAX_USER_FOLDERS + 1];
	/*
	 * The kind of its connections, if they wait long and uninterruptibly for a peer that has
	 * gone. While one exists, calls that would cut the network are skipped. May be NULL.
	 */
	const struct kind *waits_for_peer;

	/* Called once its modules are loaded. False if this kernel cannot run it. */
	bool (*set_up)(void);
	/* Ends what a scenario has left of it, before the devices are removed. */
	void (*tear_down)(void);
};

#define KERNEL_USER_CAPABILITY(number) BIT(24 + (number))

DECLARE_TABLE(rxefuzz_kernel_users, struct kernel_user);

#define for_each_kernel_user(user)                                                              \
	for (const struct kernel_user *const *user##_row = __start_rxefuzz_kernel_users, *user; \
	     user##_row < __stop_rxefuzz_kernel_users && (user = *user##_row); user##_row++)
#define for_each_user_module(module, user) \
	for (const struct user_module *module = (user)->modules; module->name; module++)
#define for_each_user_folder(folder, user) \
	for (const char *const *folder = (user)->folders; *folder; folder++)

/* Whether @name starts as a module of some user does, up to the first underscore. */
bool kernel_users_have_module(const char *name);
bool kernel_users_have_op(const struct op *op);
