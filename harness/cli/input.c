#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "scenario/parse.h"
#include "triage/store/store.h"

static char *finding_dir(const char *work, const char *input)
{
	if (dir_exists(input))
		return xstrdup(input);
	return file_exists(input) ? NULL : store_find(work, input);
}

static char *path_of(const char *work, const char *input, const char *preferred)
{
	auto_free char *dir = finding_dir(work, input);
	auto_free char *path = dir ? path_join(dir, preferred) : xstrdup(input);

	return !dir || file_exists(path) ? TAKE(path) : path_join(dir, FINDING_SCENARIO);
}

char *input_path(const char *work, const char *input)
{
	return path_of(work, input, FINDING_SCENARIO);
}

char *input_path_minimal(const char *work, const char *input)
{
	return path_of(work, input, FINDING_MINIMAL);
}

/* A damaged finding.json does not keep the scenario beside it from being run. */
static int check_finding(const char *dir, const char *path, struct error *error)
{
	auto_findings findings = { 0 };
	int err = store_read(dir, &findings, error);

	if (err == -EPROTO)
		return err;
	if (file_exists(path))
		return 0;
	if (err)
		return error_set(error, -EISDIR,
				 "%s is a folder, and no finding's; name the files in it", dir);
	return error_set(error, -ENOENT, "%s has no " FINDING_SCENARIO "%s", dir,
			 json_object_get(findings.at->facts, "command") ?
				 ": it is of a program, which 'rxefuzz watch' runs again" :
				 "");
}

static bool looks_like_id(const char *input)
{
	return strlen(input) >= 4 && !input[strspn(input, "0123456789abcdef")];
}

int input_load(const char *work, const char *input, struct scenario *scenario, struct error *error)
{
	auto_free char *dir = finding_dir(work, input);
	auto_free char *path = input_path(work, input);
	int err = dir ? check_finding(dir, path, error) : 0;

	if (!dir && !file_exists(input) && looks_like_id(input))
		return error_set(error, -ENOENT,
				 "there is no file %s, and %s has no single finding of that id",
				 input, work);
	err = err ?: scenario_load(path, scenario, error);
	if (err == -EINVAL && !ends_with(path, ".rxe"))
		error_format(
			error,
			"%s (an engine's input is scenario text too; other bytes are never run)",
			error->text);
	return err;
}

char *input_finding_id(const char *work, const char *input)
{
	auto_free char *dir = finding_dir(work, input);
	auto_findings findings = { 0 };
	struct error ignored;

	return dir && !store_read(dir, &findings, &ignored) ? xstrdup(findings.at->id) : NULL;
}

int output_check(const char *path, struct error *error)
{
	if (dir_exists(path))
		return error_file(error, -EISDIR, "write", path);
	if (file_exists(path) && access(path, W_OK) == 0)
		return 0;

	auto_free char *draft = path_draft(path);
	auto_close int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_file(error, -errno, "write", path);
	unlink(draft);
	return 0;
}
