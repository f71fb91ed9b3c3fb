/* The folder that --kernel takes. It appears, or replaces an earlier one, in one step. */
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

#include "base/process.h"
#include "base/version.h"
#include "host/kernel/content.h"
#include "host/kernel/steps.h"
#include "wire/probe_abi.h"

static const struct {
	const char *built;
	const char *name;
} images[] = {
	{ "arch/x86/boot/bzImage", "vmlinuz" },
	{ "vmlinux", "vmlinux" },
	{ ".config", "config" },
};

static bool is_empty(const char *path)
{
	auto_closedir DIR *dir = opendir(path);

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			return false;
	return dir;
}

static int check_replaceable(const char *path, struct error *error)
{
	auto_free char *description = xasprintf("%s/" KBUILD_DESCRIPTION, path);
	auto_free char *image = xasprintf("%s/vmlinuz", path);

	if (!file_exists(path) || is_empty(path) ||
	    (file_exists(description) && file_exists(image)))
		return 0;
	return error_set(error, -EINVAL,
			 "%s exists and is not from 'kernel build'; name a new or empty folder",
			 path);
}

int output_choose(struct build *build, struct error *error)
{
	const char *path = build->request->output;
	bool is_new = !file_exists(path);
	int err = check_replaceable(path, error);

	if (err)
		return err;
	/* A folder that cannot be made should fail the build now, not minutes later. */
	if (dir_make(path, error))
		return -EINVAL;
	build->output = realpath(path, NULL);
	if (!build->output)
		return error_file(error, -errno, "write", path);
	if (is_new)
		rmdir(path);
	return 0;
}

/* JSON strings are UTF-8, which paths need not be. */
static json_t *json_path(const char *path)
{
	auto_text plain = { 0 };

	text_add_plain(&plain, path);
	return json_string(text_str(&plain));
}

static json_t *json_paths(const struct names *paths, bool names_only)
{
	json_t *array = json_array();

	for (size_t i = 0; i < paths->count; i++)
		json_array_append_new(
			array, json_path(names_only ? basename(paths->at[i]) : paths->at[i]));
	return array;
}

/* What 'git describe' says of a source that is a repository; else NULL. */
static json_t *json_commit(const struct build *build)
{
	const char *const argv[] = { "git",    "--git-dir=.git", "describe", "--always",
				     "--long", "--abbrev=12",	 NULL };
	const struct spawn spawn = { .argv = argv, .dir = build->pristine };
	auto_text name = { 0 };
	struct error ignored;

	if (process_run(&spawn, deadline_in(SECONDS(120)), &name, &ignored) || !name.length)
		return NULL;
	name.data[strcspn(name.data, "\n")] = '\0';
	return json_path(name.data);
}

static int describe(const struct build *build, const char *release, const char *dir,
		    struct error *error)
{
	const struct kbuild_request *request = build->request;
	auto_free char *path = xasprintf("%s/" KBUILD_DESCRIPTION, dir);
	auto_free char *compiler = compiler_command();
	auto_names uncompiled = uncompiled_list(build);
	json_auto_t *description = json_pack(
		"{s:i, s:o, s:s, s:o, s:o, s:o, s:o, s:i, s:o, s:o*}", "format", JSON_FORMAT,
		"release", json_path(release), "profile", request->profile->name, "source",
		json_path(build->origin), "patches", json_paths(&request->patches, true), "configs",
		json_paths(&request->configs, true), "compiler", json_path(compiler), "probe",
		PROBE_VERSION, "not_compiled", json_paths(&uncompiled, false), "commit",
		json_commit(build));
	auto_free char *json = json_dumps(description, 0);
	auto_free char *line = xasprintf("%s\n", json);

	return file_write(path, line, strlen(line), error);
}

static int fill(const struct build *build, const char *dir, struct error *error)
{
	auto_free char *release_path =
		xasprintf("%s/include/config/kernel.release", build->objects);
	auto_text text = { 0 };
	int err = file_read(release_path, KBUILD_FILE_LIMIT, &text, error);
	auto_free char *release =
		xasprintf("%.*s", (int)strcspn(text_str(&text), "\n"), text_str(&text));

	for (size_t i = 0; !err && i < ARRAY_SIZE(images); i++) {
		auto_free char *from = path_join(build->objects, images[i].built);
		auto_free char *to = path_join(dir, images[i].name);

		err = content_copy(from, to, error);
	}
	err = err ?: modules_install(build, release, dir, error);
	err = err ?: compiled_install(build, dir, error);
	return err ?: describe(build, release, dir, error);
}

static int publish(const char *draft, const char *path, struct error *error)
{
	/* The folder may have changed during the build. */
	int err = check_replaceable(path, error);

	if (err || renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
		return err;
	/* There is no earlier output, or the file system cannot exchange folders. */
	err = dir_remove(path) ?: (rename(draft, path) ? -errno : 0);
	return err ? error_file(error, err, "write", path) : 0;
}

int output_write(const struct build *build, struct error *error)
{
	auto_free char *draft = path_draft(build->output);
	int err = fill(build, draft, error);

	err = err ?: publish(draft, build->output, error);
	dir_remove(draft);
	return err;
}
