#include "host/campaign/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"
#include "triage/store/corpus.h"
#include "triage/store/store.h"

#define TRANSFER_DEADLINE SECONDS(1800)
#define MIRROR_DIR ".mirror"
#define SEND_LIST ".to-send"

/* rclone's own rule: a colon before any slash means a remote. */
static bool is_rclone_remote(const char *remote)
{
	return remote[strcspn(remote, ":/")] == ':';
}

int remote_check(const char *remote, struct error *error)
{
	if (is_rclone_remote(remote) && !process_on_path("rclone"))
		return error_set(
			error, -ENOENT,
			"a remote with a colon needs rclone, which is not in PATH; install it (Debian: rclone)");
	return 0;
}

static int run_rclone(const char *const *arguments, struct text *output, struct error *error)
{
	/* Retries are few because the next merge retries anyway. Notices name the remote's links.
	 */
	static const char *const fixed[] = { "rclone",
					     "--retries=1",
					     "--low-level-retries=2",
					     "--contimeout=15s",
					     "--timeout=1m",
					     "--transfers=16",
					     "--log-level=NOTICE",
					     "--use-json-log=false",
					     "--copy-links=false",
					     "--links=false",
					     "--skip-links=false",
					     "--sftp-skip-links" };
	auto_names argv = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		names_add(&argv, fixed[i]);
	for (; *arguments; arguments++)
		names_add(&argv, *arguments);
	*APPEND(argv.at, argv.count) = NULL;
	return process_run(&(struct spawn){ .argv = (const char *const *)argv.at },
			   deadline_in(TRANSFER_DEADLINE), output, error);
}

static bool says_not_found(const struct text *output)
{
	return strstr(text_str(output), "directory not found");
}

bool remote_is_missing(const char *remote)
{
	const char *const arguments[] = { "lsf", "--", remote, NULL };
	auto_text output = { 0 };
	struct error ignored;

	if (!is_rclone_remote(remote))
		return access(remote, F_OK) && errno == ENOENT;
	return run_rclone(arguments, &output, &ignored) && says_not_found(&output);
}

/* One merge through rclone, which goes by way of a local copy of the remote: the mirror. */
struct transfer {
	const char *remote;
	const struct folder *work;
	struct folder mirror;
	/* The mirror's path as an argument for rclone. */
	char *mirror_path;
	/* The remote's links and special files, as relative paths. rclone would write through them.
	 */
	struct names links;
	struct names to_send;
};

static void transfer_free(struct transfer *transfer)
{
	folder_close(&transfer->mirror);
	free(transfer->mirror_path);
	names_free(&transfer->links);
	names_free(&transfer->to_send);
}

/* rclone has no way to list what it skips, so this reads "NOTICE: PATH: REASON" from its log. */
static void collect_links(struct transfer *transfer, char *log)
{
	static const char level[] = "NOTICE: ";

	for (char *line; (line = strsep(&log, "\n"));) {
		char *path = strstr(line, level);
		char *reason = strstr(line, ": Can't follow symlink") ?:
				       strstr(line, ": Can't transfer non file/directory");

		if (!path || !reason || reason < path + strlen(level))
			continue;
		*reason = '\0';
		path += strlen(level);
		names_add(&transfer->links, path);
		note_passed_over(transfer->work->noted, transfer->remote, path);
	}
}

static int fetch(struct transfer *transfer, struct error *error)
{
	/* The first three patterns match links that stand in place of a folder. */
	const char *const arguments[] = { "sync",
					  "--include=/" CORPUS_DIR,
					  "--include=/" SHELF_FINDINGS,
					  "--include=/" SHELF_FINDINGS "/*",
					  "--include=/" CORPUS_DIR "/*",
					  "--include=/" SHELF_FINDINGS "/*/*",
					  "--max-size=16M",
					  "--",
					  transfer->remote,
					  transfer->mirror_path,
					  NULL };
	auto_text output = { 0 };
	int err = run_rclone(arguments, &output, error);

	if (!err)
		collect_links(transfer, output.data);
	if (!err || !says_not_found(&output))
		return err;
	/* Nobody has sent anything yet, so all that the mirror holds is stale. */
	dir_remove_at(transfer->mirror.fd, CORPUS_DIR);
	dir_remove_at(transfer->mirror.fd, SHELF_FINDINGS);
	return 0;
}

static int send_files(const struct transfer *transfer, struct error *error)
{
	auto_free char *list_path = path_join(transfer->mirror_path, SEND_LIST);
	const char *const arguments[] = { "copy",
					  "--no-check-dest",
					  "--no-traverse",
					  "--files-from-raw",
					  list_path,
					  "--",
					  transfer->mirror_path,
					  transfer->remote,
					  NULL };
	const struct names *files = &transfer->to_send;
	auto_text list = { 0 }, output = { 0 };

	for (size_t i = 0; i < files->count; i++)
		text_printf(&list, "%s\n", files->at[i]);

	int err = folder_write(&transfer->mirror, SEND_LIST, &list, error) ?:
			  run_rclone(arguments, &output, error);

	/* If rclone can compare only sizes, it could mistake an unsent file for the remote's. */
	for (size_t i = 0; err && i < files->count; i++)
		unlinkat(transfer->mirror.fd, files->at[i], 0);
	return err;
}

/* rclone would write through a link in the mirror. The mirror is only a cache, so links can go. */
static void remove_links(const struct folder *parent, const char *name)
{
	auto_folder folder = NO_FOLDER;
	struct stat status;

	if (fstatat(parent->fd, name, &status, AT_SYMLINK_NOFOLLOW) || S_ISREG(status.st_mode))
		return;
	if (folder_enter(parent, name, &folder) == -EINVAL)
		unlinkat(parent->fd, name, 0);

	auto_names entries = folder_list(&folder);

	for (size_t i = 0; i < entries.count; i++)
		remove_links(&folder, entries.at[i]);
}

static int merge_with_rclone(const struct folder *work, const char *remote,
			     struct exchange *exchange, struct error *error)
{
	AUTO(transfer_free)
	struct transfer transfer = {
		.remote = remote,
		.work = work,
		.mirror = NO_FOLDER,
		/* With a leading "./", rclone does not take a path with a colon for a remote. */
		.mirror_path =
			xasprintf("%s%s/" MIRROR_DIR, *work->path == '/' ? "" : "./", work->path),
	};
	const struct merge in = { &transfer.mirror, work, .from_mirror = true,
				  .count = &exchange->received };
	const struct merge out = { work,
				   &transfer.mirror,
				   .to_mirror = true,
				   .count = &exchange->sent,
				   .written = &transfer.to_send,
				   .blocked = &transfer.links };

	remove_links(work, MIRROR_DIR);

	int err = folder_make(work, MIRROR_DIR, &transfer.mirror, error);

	err = err ?: fetch(&transfer, error) ?: merge_folders(&in, error);
	/* If rclone can compare only sizes, it may have kept a stale file. That is gone now. */
	if (!err && exchange->received.unsealed) {
		exchange->received.unsealed = 0;
		err = fetch(&transfer, error) ?: merge_folders(&in, error);
	}
	err = err ?: merge_folders(&out, error);
	return err || !transfer.to_send.count ? err : send_files(&transfer, error);
}

static int merge_with_folder(const struct folder *work, const char *remote,
			     struct exchange *exchange, struct error *error)
{
	auto_folder shared = NO_FOLDER;
	const struct merge in = { &shared, work, .count = &exchange->received };
	const struct merge out = { work, &shared, .count = &exchange->sent };
	bool is_new = remote_is_missing(remote);
	int err = folder_open(remote, work->noted, &shared, error);

	if (!err && is_new)
		notice("the remote %s did not exist, and has been made", remote);
	return err ?: merge_folders(&in, error) ?: merge_folders(&out, error);
}

int remote_merge(const char *work, const char *remote, struct names *noted,
		 struct exchange *exchange, struct error *error)
{
	auto_folder folder = NO_FOLDER;
	int err = folder_open(work, noted, &folder, error);

	if (err)
		return err;
	return is_rclone_remote(remote) ? merge_with_rclone(&folder, remote, exchange, error) :
					  merge_with_folder(&folder, remote, exchange, error);
}
