#include "host/campaign/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/hash.h"
#include "triage/store/backlog.h"
#include "triage/store/corpus.h"
#include "triage/store/store.h"

#define LARGEST_FILE (16U << 20)
#define HASH_DIGITS 16
#define SEAL_PREFIX "seal-"

/* Stored seals depend on each file's index, so a new file goes at the end. */
static const char *const finding_files[] = { FINDING_FILE,    FINDING_SCENARIO,	  FINDING_LOG,
					     FINDING_MINIMAL, FINDING_REPRODUCER, FINDING_EARLIER,
					     FINDING_INPUTS };

#define FILE_COUNT ARRAY_SIZE(finding_files)

/* The contents of a finding's files, indexed like finding_files. */
struct contents {
	struct text files[FILE_COUNT];
	/* Bit N is set if file N exists. */
	unsigned int present;
};

/* How far the triage of one copy of a finding has got. */
struct progress {
	enum {
		COPY_MISSING_OR_DAMAGED,
		COPY_READABLE,
		COPY_OF_LATER_RELEASE
	} state;
	/* How many of minimizing and exporting are finished. */
	int finished_steps;
	bool confirmed;
	/* Of a readable copy. It equals the id if the cause has not been traced. */
	char bug[FINDING_ID_LENGTH + 1];
};

/* The same subfolder on both sides of the merge. */
struct sides {
	struct folder from, to;
};

static void contents_free(struct contents *contents)
{
	for (size_t i = 0; i < FILE_COUNT; i++)
		text_free(&contents->files[i]);
}

static void sides_close(struct sides *sides)
{
	folder_close(&sides->from);
	folder_close(&sides->to);
}

static bool is_named_by_hash(const char *name, const char *suffix)
{
	return strspn(name, "0123456789abcdef") == HASH_DIGITS && streq(name + HASH_DIGITS, suffix);
}

static void note_written(const struct merge *merge, const char *dir, const char *name)
{
	if (merge->written)
		*APPEND(merge->written->at, merge->written->count) = path_join(dir, name);
}

/* Whether @dir/@name, its parent or anything below it is blocked. */
static bool is_blocked(const struct merge *merge, const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name), *below = path_join(path, "");

	for (size_t i = 0; merge->blocked && i < merge->blocked->count; i++) {
		const char *blocked = merge->blocked->at[i];

		if (streq(blocked, dir) || streq(blocked, path) || starts_with(blocked, below))
			return true;
	}
	return false;
}

static int merge_input(const struct merge *merge, const struct sides *corpus,
		       const struct names *pruned, const char *name, struct error *error)
{
	auto_text text = { 0 };

	if (folder_read(&corpus->from, name, MAX_SCENARIO_BYTES, &text))
		return 0;

	auto_free char *hashed = corpus_name(text_str(&text), text.length);

	/* The input is damaged. The next merge fetches it again, or sends a whole copy. */
	if (merge->from_mirror && is_named_by_hash(name, ".rxe") && !streq(name, hashed)) {
		unlinkat(corpus->from.fd, name, 0);
		return 0;
	}

	int existing = folder_check_file(&corpus->to, hashed);

	if (!existing || existing == -EINVAL || names_in_order_contain(pruned, hashed) ||
	    is_blocked(merge, CORPUS_DIR, hashed))
		return 0;
	note_written(merge, CORPUS_DIR, hashed);
	merge->count->inputs++;
	return folder_write(&corpus->to, hashed, &text, error);
}

static int merge_corpus(const struct merge *merge, const struct sides *corpus, struct error *error)
{
	auto_folder pruned_dir = NO_FOLDER;

	folder_enter(merge->to, PRUNED_DIR, &pruned_dir);

	auto_names offered = folder_list(&corpus->from), kept = folder_list(&corpus->to),
		   pruned = folder_list(&pruned_dir);
	int err = 0;

	for (size_t i = 0; !err && i < offered.count; i++) {
		const char *name = offered.at[i];
		bool has_name = names_in_order_contain(&kept, name) ||
				names_in_order_contain(&pruned, name);

		/* Equal names mean equal inputs only for a hash, and a mirror's may be truncated.
		 */
		if (!has_name || !is_named_by_hash(name, ".rxe") || merge->from_mirror)
			err = merge_input(merge, corpus, &pruned, name, error);
	}
	return err;
}

/* The name of the seal for the files in the bit set @files: a hash of their contents. */
static char *seal_of(const struct contents *contents, unsigned int files)
{
	uint64_t hash = files;

	for (size_t i = 0; i < FILE_COUNT; i++)
		if (files & BIT(i))
			hash = XXH64(text_str(&contents->files[i]), contents->files[i].length,
				     hash);
	return xasprintf(SEAL_PREFIX "%016" PRIx64, hash);
}

static bool read_contents(const struct folder *finding, struct contents *contents)
{
	for (size_t i = 0; i < FILE_COUNT; i++) {
		int err = folder_read(finding, finding_files[i], LARGEST_FILE, &contents->files[i]);

		if (err && err != -ENOENT)
			return false;
		contents->present |= err ? 0 : BIT(i);
	}
	return contents->present;
}

/* Files of an earlier upload may be left over, so every subset is tried against the seals. */
static bool keep_sealed_files(const struct folder *finding, struct contents *contents)
{
	auto_names names = folder_list(finding);

	for (unsigned int files = contents->present; files;
	     files = (files - 1) & contents->present) {
		auto_free char *seal = seal_of(contents, files);

		if (names_contain(&names, seal)) {
			contents->present = files;
			return true;
		}
	}
	return false;
}

static int write_contents(const struct merge *merge, const struct contents *contents,
			  const char *id, const struct folder *draft, struct error *error)
{
	auto_free char *relative = path_join(SHELF_FINDINGS, id);
	auto_free char *seal = seal_of(contents, contents->present);
	int err = 0;

	for (size_t i = 0; !err && i < FILE_COUNT; i++) {
		if (!(contents->present & BIT(i)))
			continue;
		err = folder_write(draft, finding_files[i], &contents->files[i], error);
		note_written(merge, relative, finding_files[i]);
	}
	if (err || !merge->to_mirror)
		return err;
	note_written(merge, relative, seal);
	return folder_write(draft, seal, &(struct text){ .data = (char[]){ "\n" }, .length = 1 },
			    error);
}

static struct progress progress_of(const struct folder *finding, const char *id)
{
	auto_findings findings = { 0 };
	auto_text text = { 0 };
	struct error ignored;

	if (folder_read(finding, FINDING_FILE, LARGEST_FILE, &text))
		return (struct progress){ .state = COPY_MISSING_OR_DAMAGED };

	json_auto_t *json = json_loadb(text_str(&text), text.length, 0, NULL);

	if (json && json_check_format(json, FINDING_FILE, &ignored) == -EPROTO)
		return (struct progress){ .state = COPY_OF_LATER_RELEASE };
	if (!json || findings_add_json(&findings, json, FINDING_FILE, &ignored) ||
	    !starts_with(id, findings.at->id))
		return (struct progress){ .state = COPY_MISSING_OR_DAMAGED };

	const json_t *facts = findings.at->facts;
	bool minimized =
		json_is_true(json_object_get(json_object_get(facts, "minimal"), "complete"));
	bool exported = json_object_get(facts, "reproducer");
	struct progress progress = { .state = COPY_READABLE,
				     .finished_steps = minimized + exported,
				     .confirmed =
					     finding_next_step(findings.at) != TRIAGE_CONFIRM &&
					     !finding_is_unreplayed(findings.at) };

	SET_TEXT(progress.bug, "%s", findings.at->bug);
	return progress;
}

static bool is_further(struct progress a, struct progress b)
{
	if (a.state != b.state)
		return a.state > b.state;
	if (a.finished_steps != b.finished_steps)
		return a.finished_steps > b.finished_steps;
	return a.confirmed && !b.confirmed;
}

static bool has_special_file(const struct folder *finding)
{
	for (size_t i = 0; i < FILE_COUNT; i++)
		if (folder_check_file(finding, finding_files[i]) == -EINVAL)
			return true;
	return false;
}

/* The files in a finding's folder that rxefuzz did not write, such as the user's notes. */
static struct names list_user_files(const struct folder *finding)
{
	auto_names all = folder_list(finding);
	struct names users = { 0 };

	for (size_t i = 0; i < all.count; i++) {
		bool is_ours = starts_with(all.at[i], SEAL_PREFIX);

		for (size_t k = 0; k < FILE_COUNT; k++)
			is_ours |= streq(all.at[i], finding_files[k]);
		if (!is_ours)
			names_add(&users, all.at[i]);
	}
	return users;
}

/* Renames @draft to @id. The folder that had that name, if any, is then named @draft. */
static int swap_in(int dir, const char *draft, const char *id)
{
	auto_free char *old = xasprintf("%s-old", draft);

	if (!renameat2(dir, draft, dir, id, RENAME_EXCHANGE))
		return 0;
	/* Either @id is new, or this is a network file system, which cannot exchange. */
	renameat(dir, id, dir, old);

	int err = renameat(dir, draft, dir, id) ? -errno : 0;

	/* If another machine got its copy in first, that copy stays. */
	if (err == -ENOTEMPTY || err == -EEXIST)
		dir_remove_at(dir, old);
	else
		renameat(dir, old, dir, err ? id : draft);
	return err;
}

static int replace_finding(const struct merge *merge, const struct folder *findings, const char *id,
			   const struct folder *old, const struct contents *contents,
			   struct error *error)
{
	auto_free char *name = path_draft(id);
	auto_names user_files = list_user_files(old);
	auto_folder draft = NO_FOLDER;
	int err = folder_make(findings, name, &draft, error) ?:
			  write_contents(merge, contents, id, &draft, error);

	/* Hard links keep the user's files in both folders, in case we are killed. */
	for (size_t i = 0; !err && i < user_files.count; i++)
		if (linkat(old->fd, user_files.at[i], draft.fd, user_files.at[i], 0) == 0)
			user_files.at[i][0] = '\0';
	if (!err && (err = swap_in(findings->fd, name, id)))
		error_file(error, err, "write", old->path);
	/* Subfolders cannot be linked, so they move once the swap has succeeded. */
	for (size_t i = 0; !err && i < user_files.count; i++)
		if (*user_files.at[i])
			renameat(old->fd, user_files.at[i], draft.fd, user_files.at[i]);
	fsync(findings->fd);
	dir_remove_at(findings->fd, name);
	return err == -ENOTEMPTY || err == -EEXIST ? 0 : err;
}

/* Two machines may have given one id's folder to different bugs. Neither may replace the other. */
static char *name_in(const struct folder *findings, const char *name,
		     const struct progress *offered)
{
	struct finding named = { 0 };
	auto_folder first = NO_FOLDER;

	SET_TEXT(named.id, "%.*s", FINDING_ID_LENGTH, name);
	SET_TEXT(named.bug, "%s", offered->bug);
	folder_enter(findings, named.id, &first);

	struct progress held = progress_of(&first, named.id);
	bool are_traced = !streq(held.bug, named.id) && !streq(named.bug, named.id);

	if (held.state != COPY_READABLE || offered->state != COPY_READABLE)
		return xstrdup(name);
	if (streq(held.bug, named.bug))
		return xstrdup(named.id);
	return are_traced ? store_second_name(&named) : xstrdup(name);
}

static int merge_finding(const struct merge *merge, const struct sides *findings, const char *id,
			 struct error *error)
{
	AUTO(sides_close) struct sides copy = { NO_FOLDER, NO_FOLDER };
	AUTO(contents_free) struct contents contents = { 0 };

	if (is_blocked(merge, SHELF_FINDINGS, id) || folder_enter(&findings->from, id, &copy.from))
		return 0;

	struct progress offered = progress_of(&copy.from, id);
	auto_free char *name = name_in(&findings->to, id, &offered);

	if (offered.state == COPY_OF_LATER_RELEASE || is_blocked(merge, SHELF_FINDINGS, name) ||
	    folder_enter(&findings->to, name, &copy.to) == -EINVAL)
		return 0;
	if (merge->from_mirror &&
	    !(read_contents(&copy.from, &contents) && keep_sealed_files(&copy.from, &contents))) {
		merge->count->unsealed++;
		dir_remove_at(findings->from.fd, id);
		return 0;
	}
	if (!is_further(offered, progress_of(&copy.to, name)) || has_special_file(&copy.to) ||
	    (!merge->from_mirror && !read_contents(&copy.from, &contents)))
		return 0;
	/* Triage locks a finding while it works on it. The next merge will see the result. */
	if (copy.to.fd >= 0 && flock(copy.to.fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return 0;
	merge->count->findings++;
	return replace_finding(merge, &findings->to, name, &copy.to, &contents, error);
}

static int merge_findings(const struct merge *merge, const struct sides *findings,
			  struct error *error)
{
	auto_names ids = folder_list(&findings->from);
	int err = 0;

	for (size_t i = 0; !err && i < ids.count; i++)
		if (store_is_name(ids.at[i]))
			err = merge_finding(merge, findings, ids.at[i], error);
	return err;
}

static int merge_subfolder(const struct merge *merge, const char *name,
			   int (*merge_entries)(const struct merge *, const struct sides *,
						struct error *),
			   struct error *error)
{
	AUTO(sides_close) struct sides sides = { NO_FOLDER, NO_FOLDER };
	int err = folder_make(merge->to, name, &sides.to, error);

	if (err)
		return err == -EINVAL ? 0 : err;
	dir_remove_drafts_at(sides.to.fd, ".");
	folder_enter(merge->from, name, &sides.from);
	return merge_entries(merge, &sides, error);
}

int merge_folders(const struct merge *merge, struct error *error)
{
	return merge_subfolder(merge, SHELF_FINDINGS, merge_findings, error) ?:
		       merge_subfolder(merge, CORPUS_DIR, merge_corpus, error);
}
