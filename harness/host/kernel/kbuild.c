#include "host/kernel/kbuild.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "host/kernel/steps.h"

#define LOCK_PATIENCE SECONDS(4 * 3600)
#define LOCK_RETRY_MS 250

static void build_free(struct build *build)
{
	free(build->output);
	free(build->cache);
	free(build->origin);
	free(build->pristine);
	free(build->workspace);
	free(build->tree);
	free(build->objects);
	settings_free(&build->settings);
	close_indirect(&build->lock);
}

static int check_patches(const struct names *patches, struct error *error)
{
	for (size_t i = 0; i < patches->count; i++) {
		struct stat status;

		if (stat(patches->at[i], &status)) {
			error_file(error, -errno, "read", patches->at[i]);
			return -EINVAL;
		}
		if (!S_ISREG(status.st_mode) || !status.st_size)
			return error_set(error, -EINVAL, "the patch %s is %s", patches->at[i],
					 S_ISREG(status.st_mode) ? "empty" : "not a file");
	}
	return 0;
}

/* flock() has no timeout, hence the retries. */
static int lock_workspace(struct build *build, struct error *error)
{
	auto_free char *path = xasprintf("%s/lock", build->workspace);
	micros deadline = deadline_in(LOCK_PATIENCE);

	build->lock = file_try_lock(path, error);
	if (build->lock == -EAGAIN)
		notice("waiting for another build of %s", build->origin);
	while (build->lock == -EAGAIN && !deadline_passed(deadline)) {
		poll(NULL, 0, LOCK_RETRY_MS);
		build->lock = file_try_lock(path, error);
	}
	return MIN(build->lock, 0);
}

static int open_workspace(struct build *build, struct error *error)
{
	auto_free char *compiler = compiler_tag();
	int err = source_find(build, error);

	if (err)
		return err;
	build->tree = xasprintf("%s/tree", build->workspace);
	build->objects = xasprintf("%s/" OBJECTS_PREFIX "%s%s", build->tree,
				   build->request->profile->name, compiler);
	return dir_make(build->objects, error) ?: lock_workspace(build, error);
}

static int compile(const struct build *build, struct error *error)
{
	notice("building the %s kernel with %u jobs", build->request->profile->name,
	       build->request->jobs);
	return make_run(build, (const char *const[]){ "bzImage", "modules", NULL }, error);
}

int kbuild_run(const struct kbuild_request *request, struct error *error)
{
	AUTO(build_free) struct build build = { .request = request, .lock = -1 };
	int err = check_patches(&request->patches, error);

	err = err ?: config_read(&build, error);
	err = err ?: tools_check(error);
	err = err ?: output_choose(&build, error);
	err = err ?: open_workspace(&build, error);
	err = err ?: tree_prepare(&build, error);
	err = err ?: config_apply(&build, error);
	err = err ?: compile(&build, error);
	return err ?: output_write(&build, error);
}

int kbuild_key(const struct kbuild_request *request, uint64_t *key, struct error *error)
{
	AUTO(build_free) struct build build = { .request = request, .lock = -1 };
	auto_free char *compiler = compiler_tag();
	int err = config_read(&build, error) ?: source_find(&build, error);

	if (!err)
		*key = hash_number(
			hash_string(hash_string(tree_hash_additions(), compiler), build.workspace),
			settings_hash(&build.settings));
	return err;
}

int kbuild_source(const struct kbuild_request *request, char **dir, struct error *error)
{
	AUTO(build_free) struct build build = { .request = request, .lock = -1 };
	int err = source_find(&build, error);

	*dir = TAKE(build.pristine);
	return err;
}
