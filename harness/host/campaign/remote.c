#include "host/campaign/remote.h"

#include <errno.h>

#include "base/process.h"
#include "triage/store/corpus.h"
#include "triage/store/store.h"

#define TRANSFER_DEADLINE SECONDS(1800)

/* As rclone itself tells its remotes from paths. */
static bool is_rclones(const char *remote)
{
	return remote[strcspn(remote, ":/")] == ':';
}

int remote_check(const char *remote, struct error *error)
{
	if (is_rclones(remote) && !process_on_path("rclone"))
		return error_set(
			error, -ENOENT,
			"a remote with a colon needs rclone, which is not in PATH; install it (Debian: rclone)");
	return 0;
}

static int run_rclone(const char *const *arguments, struct text *output, struct error *error)
{
	/* The next merge is the retry. */
	static const char *const fixed[] = {
		"rclone",	"--retries=1",	  "--low-level-retries=2", "--contimeout=15s",
		"--timeout=1m", "--transfers=16", "--log-level=ERROR"
	};
	auto_names argv = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		names_add(&argv, fixed[i]);
	for (; *arguments; arguments++)
		names_add(&argv, *arguments);
	*APPEND(argv.at, argv.count) = NULL;
	return process_run(&(struct spawn){ .argv = (const char *const *)argv.at },
			   deadline_in(TRANSFER_DEADLINE), output, error);
}

static int fetch(const char *remote, const char *mirror, struct error *error)
{
	const char *const arguments[] = { "sync",
					  "--include=/" CORPUS_DIR "/*",
					  "--include=/" SHELF_FINDINGS "/*/*",
					  "--max-size=16M",
					  "--",
					  remote,
					  mirror,
					  NULL };
	auto_text output = { 0 };
	int err = run_rclone(arguments, &output, error);

	/* Nobody has sent anything yet. */
	if (!err || !strstr(text_str(&output), "directory not found"))
		return err;
	dir_remove(mirror);
	return 0;
}

static int send_files(const char *mirror, const struct names *files, const char *remote,
		      struct error *error)
{
	auto_free char *list_path = path_join(mirror, ".to-send");
	const char *const arguments[] = { "copy",
					  "--no-check-dest",
					  "--no-traverse",
					  "--files-from-raw",
					  list_path,
					  "--",
					  mirror,
					  remote,
					  NULL };
	auto_text list = { 0 }, output = { 0 };

	for (size_t i = 0; i < files->count; i++)
		text_printf(&list, "%s\n", files->at[i]);

	int err = file_write(list_path, list.data, list.length, error) ?:
			  run_rclone(arguments, &output, error);

	/* rclone could take one for the remote's, where that has only a size to go by. */
	for (size_t i = 0; err && i < files->count; i++) {
		auto_free char *path = path_join(mirror, files->at[i]);

		remove(path);
	}
	return err;
}

static int merge_with_rclone(const char *work, const char *remote, struct exchange *exchange,
			     struct error *error)
{
	/* The dot keeps rclone from taking a colon in the path for a remote's. */
	auto_free char *mirror = xasprintf("%s%s/.mirror", *work == '/' ? "" : "./", work);
	auto_names written = { 0 };
	const struct merge in = { mirror, work, .from_mirror = true, .count = &exchange->received };
	const struct merge out = { work, mirror, .to_mirror = true, .count = &exchange->sent,
				   .written = &written };
	int err = fetch(remote, mirror, error) ?: merge_folders(&in, error);

	/* Where rclone has only sizes to go by, it may have left an old file among new ones. */
	if (!err && exchange->received.unsealed) {
		exchange->received.unsealed = 0;
		err = fetch(remote, mirror, error) ?: merge_folders(&in, error);
	}
	err = err ?: merge_folders(&out, error);
	return err || !written.count ? err : send_files(mirror, &written, remote, error);
}

int remote_merge(const char *work, const char *remote, struct exchange *exchange,
		 struct error *error)
{
	const struct merge in = { remote, work, .count = &exchange->received };
	const struct merge out = { work, remote, .count = &exchange->sent };

	if (is_rclones(remote))
		return merge_with_rclone(work, remote, exchange, error);
	return merge_folders(&in, error) ?: merge_folders(&out, error);
}
