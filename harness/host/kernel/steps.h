/* The steps of a kernel build, in the order they run. */
#pragma once

#include "base/process.h"
#include "host/kernel/kbuild.h"

/* The build folders lie right inside the tree, which keeps every path in them relative. */
#define OBJECTS_PREFIX ".obj-"
#define KBUILD_FILE_LIMIT ((size_t)1 << 30)

/* The kernel options that a build asks for. */
struct settings {
	struct setting *at;
	size_t count;
};

struct build {
	const struct kbuild_request *request;
	char *output; /* absolute */
	char *cache;
	char *origin; /* the source as people know it */
	char *pristine; /* the source as a folder, which is only read */
	char *workspace; /* kept from one build of this source to the next */
	char *tree; /* in the workspace: the source with patches and probe */
	char *objects; /* in the tree: this profile's build folder */
	struct settings settings;
	int lock;
};

/* Sets the settings from the profile and the user's files. */
int config_read(struct build *build, struct error *error);
uint64_t settings_hash(const struct settings *settings);
void settings_free(struct settings *settings);

/* The value of LLVM, or NULL. */
const char *compiler_llvm(void);
/* The name that a tool such as "ld.lld" has under that value. */
char *compiler_llvm_tool(const char *name);
char *compiler_command(void);
/* The end of a build folder's name, so that each compiler keeps its own objects. */
char *compiler_tag(void);

int tools_check(struct error *error);
/* depmod's path, or NULL: it is seldom in an ordinary user's PATH. */
const char *tools_depmod(void);

/* Sets the output, unless that would replace something other than an earlier output. */
int output_choose(struct build *build, struct error *error);
/* Sets cache, origin, pristine and workspace, downloading and unpacking as needed. */
int source_find(struct build *build, struct error *error);
int tree_prepare(const struct build *build, struct error *error);
/* A hash of what that adds to the source. */
uint64_t tree_hash_additions(void);
int config_apply(const struct build *build, struct error *error);
/* Runs make on @targets, which end in NULL. */
int make_run(const struct build *build, const char *const *targets, struct error *error);
int modules_install(const struct build *build, const char *release, const char *dir,
		    struct error *error);
/* Paths within the source. */
struct names uncompiled_list(const struct build *build);
/* Adds KBUILD_SOURCE and KBUILD_OBJECTS to the output's draft. */
int compiled_install(const struct build *build, const char *dir, struct error *error);
int output_write(const struct build *build, struct error *error);

/* Runs a short-lived program whose output matters only if it fails. */
int tools_run(const char *const *argv, struct error *error);
