/* All that a guest boots from: a kernel, and an initramfs with the agent and rdma-core. */
#pragma once

#include "host/kernel/kernel.h"

struct image {
	struct kernel kernel;
	char *agent;
	struct names libraries;
	/* Kernel modules to pack, with their dependencies. The guest loads them on demand. */
	struct names modules;
	/* Changes whenever the contents do. */
	uint64_t key;
};

/* @kernel and @rdma_core are as their options, or NULL. -EINVAL if one of them is wrong. */
int image_plan(struct image *image, const char *kernel, const char *rdma_core,
	       const char *const *more_modules, struct error *error);
/* Only the agent and rdma-core itself, for running them where they are. */
int image_plan_programs(struct image *image, const char *rdma_core, struct error *error);
/* Whether the loader refuses a CPU below x86-64-v2 or v3, as Red Hat's does. */
bool image_needs_new_cpu(const struct image *image);
void image_free(struct image *image);
/* Returns a descriptor of the initramfs, which is in memory. */
int image_write_initramfs(const struct image *image, struct error *error);
