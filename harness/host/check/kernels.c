#include "host/check/kernels.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "host/kernel/content.h"

#define MOST_KEPT 8

/* Changes whenever a file of the tree is written, except in hidden folders and in @work. */
static uint64_t stamp_of(char *tree, const char *work)
{
	FTS *walk = fts_open((char *[]){ tree, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	auto_free char *avoided = realpath(work, NULL);
	uint64_t sum = 0;

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		const struct timespec *changed = &entry->fts_statp->st_ctim;

		if (entry->fts_level &&
		    (*entry->fts_name == '.' || streq(entry->fts_path, avoided ?: "")))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			sum += hash_string(
				hash_number((uint64_t)changed->tv_sec, (uint64_t)changed->tv_nsec),
				entry->fts_path);
	}
	if (!walk)
		return arc4random();
	fts_close(walk);
	return sum;
}

static uint64_t hash_patches(uint64_t key, const struct names *patches)
{
	for (size_t i = 0; i < patches->count; i++) {
		uint64_t content = arc4random();

		content_hash(patches->at[i], &content);
		key = hash_number(hash_string(key, basename(patches->at[i])), content);
	}
	return key;
}

static int build_side(struct kbuild_request request, const struct names *patches, const char *name,
		      const char *dir, struct error *error)
{
	request.patches = *patches;
	request.output = dir;
	/* Its time says when it was last used. */
	if (!utimensat(AT_FDCWD, dir, NULL, 0)) {
		notice("the %s kernel is in the cache", name);
		return 0;
	}
	notice("making the %s kernel", name);
	return kbuild_run(&request, error);
}

int kernels_build(const struct kbuild_request *request, const struct sides *sides,
		  struct campaign_settings *settings, struct error *error)
{
	auto_free char *cache = path_cache("check", error);
	uint64_t key;
	int err = cache ? kbuild_key(request, &key, error) : -EIO;

	if (err)
		return err;

	bool is_tree = request->source && dir_exists(request->source);
	uint64_t of_source =
		hash_number(key, is_tree ? stamp_of(sides->tree, settings->users_work) : 0);

	/* A commit stays the same while the user goes on editing the tree. */
	SET_TEXT(settings->base_kernel, "%s/%016" PRIx64, cache,
		 *sides->base_commit ? hash_string(key, sides->base_commit) : of_source);
	SET_TEXT(settings->kernel, "%s/%016" PRIx64, cache,
		 hash_patches(of_source, &sides->patched));
	err = build_side(*request, &sides->base, "base", settings->base_kernel, error) ?:
		      build_side(*request, &sides->patched, "patched", settings->kernel, error);
	dir_keep_newest(cache, MOST_KEPT);
	return err;
}
