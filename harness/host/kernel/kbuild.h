/* Builds a guest kernel with coverage and allocation faults from any Linux source. */
#pragma once

#include "base/file.h"
#include "host/kernel/profile.h"

/* In the output folder: one line of JSON that says what the kernel is. */
#define KBUILD_DESCRIPTION "kernel.json"
/* The source of the covered modules, as it was compiled. */
#define KBUILD_SOURCE "source"
/* The path of each object file that went into the kernel or a module, one a line. */
#define KBUILD_OBJECTS "objects"

struct kbuild_request {
	/* A tree or a tarball; NULL for the distribution's source package. */
	const char *source;
	struct names patches;
	/* Files with lines of a .config, which override the profile. The last one wins. */
	struct names configs;
	const struct kernel_profile *profile;
	unsigned int jobs;
	const char *output;
};

/* Reports progress on standard error. -EINVAL means that the request is at fault. */
int kbuild_run(const struct kbuild_request *request, struct error *error);
/*
 * Sets @key to a hash of all that shapes the request's kernel, except its patches and the files
 * of a source that is a tree.
 */
int kbuild_key(const struct kbuild_request *request, uint64_t *key, struct error *error);
/* Sets @dir to the folder with the request's unpatched source, for the caller to free. */
int kbuild_source(const struct kbuild_request *request, char **dir, struct error *error);
/* Applies @patch in @tree, which is a copy of @origin. -EINVAL if it does not apply. */
int kbuild_patch(const char *tree, const char *patch, const char *origin, struct error *error);
