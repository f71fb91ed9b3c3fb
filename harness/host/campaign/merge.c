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

static const char *const finding_files[] = { FINDING_FILE,    FINDING_SCENARIO,	  FINDING_LOG,
					     FINDING_MINIMAL, FINDING_REPRODUCER, FINDING_EARLIER };

#define FILE_COUNT ARRAY_SIZE(finding_files)

/* A finding's folder, as it was read. */
struct parcel {
	struct text files[FILE_COUNT];
	/* A bit for each that it has. */
	unsigned int present;
};

static void parcel_free(struct parcel *parcel)
{
	for (size_t i = 0; i < FILE_COUNT; i++)
		text_free(&parcel->files[i]);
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

static int merge_input(const struct merge *merge, const char *name, struct error *error)
{
	auto_free char *source = store_path(merge->from, CORPUS_DIR, name);
	auto_text text = { 0 };

	if (file_read_plain(source, MAX_SCENARIO_BYTES, &text))
		return 0;

	auto_free char *hashed = corpus_name(text_str(&text), text.length);
	auto_free char *target = store_path(merge->to, CORPUS_DIR, hashed);
	auto_free char *pruned = store_path(merge->to, PRUNED_DIR, hashed);

	/* The next merge fetches it again, or sends a whole one in its place. */
	if (merge->from_mirror && is_named_by_hash(name, ".rxe") && !streq(name, hashed)) {
		unlink(source);
		return 0;
	}
	if (file_exists(target) || file_exists(pruned))
		return 0;
	note_written(merge, CORPUS_DIR, hashed);
	merge->count->inputs++;
	return file_write(target, text_str(&text), text.length, error);
}

static int merge_corpus(const struct merge *merge, struct error *error)
{
	auto_names offered = store_list(merge->from, CORPUS_DIR);
	auto_names had = store_list(merge->to, CORPUS_DIR),
		   pruned = store_list(merge->to, PRUNED_DIR);
	int err = 0;

	for (size_t i = 0; !err && i < offered.count; i++) {
		const char *name = offered.at[i];
		bool is_had =
			names_in_order_contain(&had, name) || names_in_order_contain(&pruned, name);

		/* Others' files of one name need not be alike. Our own may have arrived cut short.
		 */
		if (!is_had || !is_named_by_hash(name, ".rxe") || merge->from_mirror)
			err = merge_input(merge, name, error);
	}
	return err;
}

/* Says which files belong together. Others may be left over from an earlier upload. */
static char *seal_of(const struct parcel *parcel, unsigned int files)
{
	uint64_t hash = files;

	for (size_t i = 0; i < FILE_COUNT; i++)
		if (files & BIT(i))
			hash = XXH64(text_str(&parcel->files[i]), parcel->files[i].length, hash);
	return xasprintf("seal-%016" PRIx64, hash);
}

static bool read_parcel(const char *dir, bool needs_seal, struct parcel *parcel)
{
	auto_names names = { 0 };

	for (size_t i = 0; i < FILE_COUNT; i++) {
		auto_free char *path = path_join(dir, finding_files[i]);
		int err = file_read_plain(path, LARGEST_FILE, &parcel->files[i]);

		if (err && err != -ENOENT)
			return false;
		parcel->present |= err ? 0 : BIT(i);
	}
	if (!needs_seal)
		return parcel->present;
	dir_list(dir, &names);
	for (unsigned int files = parcel->present; files; files = (files - 1) & parcel->present) {
		auto_free char *seal = seal_of(parcel, files);

		if (names_contain(&names, seal)) {
			parcel->present = files;
			return true;
		}
	}
	return false;
}

static int write_parcel(const struct merge *merge, const struct parcel *parcel, const char *id,
			const char *draft, struct error *error)
{
	auto_free char *folder = path_join(SHELF_FINDINGS, id);
	auto_free char *seal = seal_of(parcel, parcel->present);
	auto_free char *seal_path = path_join(draft, seal);
	int err = dir_make(draft, error);

	for (size_t i = 0; !err && i < FILE_COUNT; i++) {
		auto_free char *path = path_join(draft, finding_files[i]);

		if (!(parcel->present & BIT(i)))
			continue;
		err = file_write(path, text_str(&parcel->files[i]), parcel->files[i].length, error);
		note_written(merge, folder, finding_files[i]);
	}
	if (err || !merge->to_mirror)
		return err;
	note_written(merge, folder, seal);
	return file_write(seal_path, "\n", 1, error);
}

/* How far its triage has got. -1 for none or a damaged one; INT32_MAX for a later release's. */
static int progress_of(const char *dir, const char *id)
{
	auto_free char *path = path_join(dir, FINDING_FILE);
	auto_findings findings = { 0 };
	auto_text text = { 0 };
	struct error ignored;
	int err =
		file_read_plain(path, LARGEST_FILE, &text) ?: store_read(dir, &findings, &ignored);

	if (err || !streq(findings.at->id, id))
		return err == -EPROTO ? INT32_MAX : -1;

	const json_t *facts = findings.at->facts;

	return (finding_next_step(findings.at) != TRIAGE_CONFIRM) +
	       2 * json_is_true(json_object_get(json_object_get(facts, "minimal"), "complete")) +
	       2 * !!json_object_get(facts, "reproducer");
}

/* Such as a user's notes. */
static void keep_other_files(const char *dir, const char *draft)
{
	auto_names names = { 0 };

	dir_list(dir, &names);
	for (size_t i = 0; i < names.count; i++) {
		auto_free char *from = path_join(dir, names.at[i]),
			       *to = path_join(draft, names.at[i]);
		bool is_ours = starts_with(names.at[i], "seal-");

		for (size_t k = 0; k < FILE_COUNT; k++)
			is_ours |= streq(names.at[i], finding_files[k]);
		if (!is_ours && link(from, to))
			rename(from, to);
	}
}

static int replace_folder(const char *draft, const char *dir, struct error *error)
{
	auto_close int lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_free char *old = xasprintf("%s-old", draft);

	/* Its triage is under way, and the next merge will see what came of that. */
	if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return 0;
	keep_other_files(dir, draft);
	if (lock >= 0 && !renameat2(AT_FDCWD, draft, AT_FDCWD, dir, RENAME_EXCHANGE))
		return 0;
	/* A network file system cannot exchange. */
	rename(dir, old);

	int err = store_publish(draft, dir, error);

	if (err)
		rename(old, dir);
	dir_remove(old);
	return err;
}

static int merge_finding(const struct merge *merge, const char *id, struct error *error)
{
	auto_free char *source = store_path(merge->from, SHELF_FINDINGS, id);
	auto_free char *target = store_path(merge->to, SHELF_FINDINGS, id);
	auto_free char *draft = path_draft(target);
	AUTO(parcel_free) struct parcel parcel = { 0 };
	int offered = progress_of(source, id);

	if (offered == INT32_MAX)
		return 0;
	if (merge->from_mirror && !read_parcel(source, true, &parcel)) {
		merge->count->unsealed++;
		dir_remove(source);
		return 0;
	}
	if (offered <= progress_of(target, id) ||
	    (!merge->from_mirror && !read_parcel(source, false, &parcel)))
		return 0;
	merge->count->findings++;

	int err = write_parcel(merge, &parcel, id, draft, error) ?:
			  replace_folder(draft, target, error);

	dir_remove(draft);
	return err;
}

static int prepare_folder(const struct merge *merge, const char *name, struct error *error)
{
	auto_free char *dir = path_join(merge->to, name);

	dir_remove_drafts(dir);
	return dir_make(dir, error);
}

int merge_folders(const struct merge *merge, struct error *error)
{
	auto_names ids = store_list(merge->from, SHELF_FINDINGS);
	int err = prepare_folder(merge, SHELF_FINDINGS, error) ?:
			  prepare_folder(merge, CORPUS_DIR, error);

	for (size_t i = 0; !err && i < ids.count; i++)
		if (is_named_by_hash(ids.at[i], ""))
			err = merge_finding(merge, ids.at[i], error);
	return err ?: merge_corpus(merge, error);
}
