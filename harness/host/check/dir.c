#include "host/check/dir.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "scenario/parse.h"
#include "scenario/print.h"
#include "triage/store/corpus.h"
#include "triage/store/store.h"

int check_dir_add_first(const char *dir, const struct scenario *scenario, struct error *error)
{
	AUTO(corpus_close) struct corpus first = { .dir = path_join(dir, FIRST_DIR) };
	auto_text text = { 0 };

	scenario_print(scenario, &text);

	int added = corpus_add(&first, text_str(&text), text.length, error);

	return MIN(added, 0);
}

static int add_users_findings(const struct campaign_settings *settings, struct error *error)
{
	auto_names ids = store_list(settings->users_work, SHELF_FINDINGS);
	int err = 0;

	for (size_t i = 0; !err && i < ids.count; i++) {
		auto_free char *dir = store_path(settings->users_work, SHELF_FINDINGS, ids.at[i]);
		auto_free char *path = path_join(dir, store_best_scenario(dir));
		auto_scenario scenario = { 0 };
		struct error ignored;

		if (!scenario_load(path, &scenario, &ignored))
			err = check_dir_add_first(settings->work, &scenario, error);
	}
	return err;
}

int check_dir_open(const struct campaign_settings *settings, struct error *error)
{
	auto_free char *first = path_join(settings->work, FIRST_DIR);
	auto_free char *near = path_join(settings->work, NEAR_DIR);
	auto_free char *fixed = path_join(settings->work, SHELF_FIXED);
	auto_free char *lock_path = path_join(settings->users_work, "." CHECK_DIR ".lock");
	auto_close int lock =
		dir_make(settings->users_work, error) ?: file_try_lock(lock_path, error);
	auto_names entries = { 0 };

	if (lock == -EAGAIN)
		return error_set(error, -EINVAL,
				 "another check is using %s; name another folder with --work",
				 settings->work);
	dir_list(settings->work, &entries);
	if (lock >= 0 && entries.count && !dir_exists(first))
		return error_set(error, -EINVAL,
				 "%s is not from an earlier check; name another folder with --work",
				 settings->work);
	if (lock < 0)
		return lock;
	dir_remove(settings->work);

	int err = dir_make(first, error) ?: dir_make(near, error) ?: dir_make(fixed, error);

	return err ?: add_users_findings(settings, error) ?: take_fd(&lock);
}

static int add_link(const char *dir, const char *name, const char *kernel, struct error *error)
{
	auto_free char *path = path_join(dir, name), *target = realpath(kernel, NULL);

	return !target || symlink(target, path) ? error_file(error, -errno, "make", path) : 0;
}

int check_dir_link_kernels(const struct campaign_settings *settings, struct error *error)
{
	return add_link(settings->work, "base", settings->base_kernel, error) ?:
		       add_link(settings->work, "patched", settings->kernel, error);
}
