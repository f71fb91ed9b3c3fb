#include "host/check/patches.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/process.h"
#include "host/kernel/content.h"
#include "host/kernel/kernel.h"

#define LARGEST_PATCH (1U << 30)
#define GIT_DEADLINE SECONDS(600)

static int run_git(const char *dir, const char *const *argv, int in, struct text *output,
		   struct error *error)
{
	const char *const env[] = { "GIT_OPTIONAL_LOCKS=0", NULL };
	auto_text ignored = { 0 };
	int err = process_run(&(struct spawn){ .argv = argv, .dir = dir, .env = env, .in = in },
			      deadline_in(GIT_DEADLINE), output ?: &ignored, error);

	return err == -ECHILD ? -EINVAL : err;
}

static bool is_empty(const char *path)
{
	struct stat status;

	return stat(path, &status) || !status.st_size;
}

/* A mail may be encoded, and a cover letter has no patch. */
static int add_mail(struct sides *sides, const char *mail, const char *patch, struct error *error)
{
	const char *const argv[] = { "git", "mailinfo", "/dev/null", patch, NULL };
	auto_fclose FILE *in = fopen(mail, "re");
	int err = in ? run_git(sides->scratch, argv, fileno(in), NULL, error) :
		       error_file(error, -errno, "read", mail);
	auto_text text = { 0 };

	if (!err && !file_read_plain(patch, LARGEST_PATCH, &text) &&
	    (strstr(text_str(&text), "\n@@ -") || strstr(text_str(&text), "diff --git ")))
		names_add(&sides->patched, patch);
	return err;
}

static int add_mailbox(struct sides *sides, const char *path, struct error *error)
{
	size_t before = sides->patched.count;
	auto_free char *dir = xasprintf("%s/mails-%zu", sides->scratch, before);
	auto_free char *output = xasprintf("-o%s", dir);
	const char *const argv[] = { "git", "mailsplit", output, "--", path, NULL };
	auto_names mails = { 0 };
	int err = dir_make(dir, error) ?: run_git(NULL, argv, 0, NULL, error);

	dir_list(dir, &mails);
	for (size_t i = 0; !err && i < mails.count; i++) {
		auto_free char *mail = path_join(dir, mails.at[i]);
		auto_free char *patch = xasprintf(mails.count > 1 ? "%s/%s, mail %zu" : "%s/%s",
						  dir, basename(path), i + 1);

		err = add_mail(sides, mail, patch, error);
	}
	if (!err && sides->patched.count == before)
		return error_set(error, -EINVAL, "no mail in %s has a patch", path);
	return err;
}

/* The file is read once and copied, so that it may be a pipe. */
static int add_file(struct sides *sides, const char *path, struct error *error)
{
	auto_free char *dir = xasprintf("%s/file-%zu", sides->scratch, sides->patched.count);
	auto_free char *copy = path_join(dir, basename(path));
	auto_text text = { 0 };

	if (file_read(path, LARGEST_PATCH, &text, error))
		return -EINVAL;
	if (!text.length)
		return error_set(error, -EINVAL, "the patch %s is empty", path);

	int err = dir_make(dir, error) ?: file_write(copy, text.data, text.length, error);

	if (err || starts_with(text.data, "From "))
		return err ?: add_mailbox(sides, copy, error);
	names_add(&sides->patched, copy);
	return 0;
}

/* Adds the patch that takes the working tree to @revision. */
static int add_revision(const struct sides *sides, const char *revision, struct names *patches,
			char commit[static 72], struct error *error)
{
	auto_free char *wanted = xasprintf("%s^{commit}", *revision ? revision : "HEAD");
	const char *const parse[] = { "git",  "rev-parse", "--verify", "--end-of-options",
				      wanted, NULL };
	auto_text name = { 0 };

	if (run_git(sides->tree, parse, 0, &name, error))
		return error_set(error, -EINVAL, "'%s' is no commit of %s: %s", revision,
				 sides->tree, error->text);
	name.data[name.length - 1] = '\0';
	format_into(commit, 72, "%s",
		    strrchr(name.data, '\n') ? strrchr(name.data, '\n') + 1 : name.data);

	auto_free char *path = xasprintf("%s/to-%.12s.patch", sides->scratch, commit);
	auto_free char *output = xasprintf("--output=%s", path);
	const char *const diff[] = { "git",
				     "diff",
				     "-R",
				     "--no-ext-diff",
				     "--no-textconv",
				     "--no-color",
				     "--no-renames",
				     "--relative",
				     "--unified=3",
				     "--src-prefix=a/",
				     "--dst-prefix=b/",
				     output,
				     commit,
				     "--",
				     NULL };
	int err = run_git(sides->tree, diff, 0, NULL, error);

	if (!err && !is_empty(path))
		names_add(patches, path);
	return err;
}

static int add_range(struct sides *sides, const char *range, struct error *error)
{
	const char *dots = strstr(range, "..");
	auto_free char *first =
		xasprintf("%.*s", (int)(dots ? (size_t)(dots - range) : strlen(range)), range);
	int err = add_revision(sides, first, &sides->base, sides->base_commit, error);

	return err || !dots ?
		       err :
		       add_revision(sides, dots + 2, &sides->patched, sides->patched_commit, error);
}

/* @name is as a patch has it, and may be text that only looks like a name. */
static void add_touched(const char *name, const char *ends, struct names *touched)
{
	auto_free char *whole = xasprintf("%.*s", (int)strcspn(name, ends), name);
	const char *path = strchrnul(whole, '/');

	path += strspn(path, "/");
	if (*path && !strstr(path, "../") && !streq(whole, "/dev/null") &&
	    !names_contain(touched, path))
		names_add(touched, path);
}

static void list_touched(const struct names *patches, struct names *touched)
{
	for (size_t i = 0; i < patches->count; i++) {
		auto_text text = { 0 };

		file_read_plain(patches->at[i], LARGEST_PATCH, &text);
		for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
			if (starts_with(line, "--- ") || starts_with(line, "+++ ")) {
				add_touched(line + 4, "\t\r", touched);
				add_touched(line + 4, " \t\r", touched);
			} else if (starts_with(line, "diff --git ")) {
				add_touched(line + strlen("diff --git "), " ", touched);
				add_touched(strrchr(line, ' ') + 1, "\r", touched);
			}
		}
	}
}

/* Applies @patches to copies of just the files that they touch. */
static int write_side(const struct sides *sides, const char *dir, const struct names *patches,
		      const struct names *touched, struct error *error)
{
	int err = dir_make(dir, error);

	for (size_t i = 0; !err && i < touched->count; i++) {
		auto_free char *from = path_join(sides->tree, touched->at[i]);
		auto_free char *to = path_join(dir, touched->at[i]);

		if (file_exists(from) && !dir_exists(from))
			err = content_copy(from, to, error);
	}
	for (size_t i = 0; !err && i < patches->count; i++) {
		err = kbuild_patch(dir, patches->at[i], sides->tree, error);
		/* The user knows the patch by its name, and not by its copy's folder. */
		if (err && starts_with(error->text, patches->at[i]))
			error_format(error, "%s",
				     error->text + (basename(patches->at[i]) - patches->at[i]));
	}
	return err;
}

/* git's diff leaves out the files that it has not been told of. */
static int add_untracked(const struct sides *sides, struct change *change, struct error *error)
{
	auto_names folders = kernel_covered_folders();
	int err = 0;

	for (size_t i = 0; !err && i < folders.count; i++) {
		auto_free char *pattern = xasprintf("%s*.[ch]", folders.at[i]);
		const char *const argv[] = { "git",   "ls-files", "--others", "--exclude-standard",
					     pattern, NULL };
		auto_text list = { 0 };

		err = run_git(sides->tree, argv, 0, &list, error);
		for (char *rest = list.data, *name;
		     !err && (name = strsep(&rest, "\n")) && *name;) {
			auto_free char *path = path_join(sides->tree, name);

			err = change_add_file(change, name, "/dev/null", path, error);
		}
	}
	return err;
}

static int compare_files(const struct sides *sides, struct change *change, struct error *error)
{
	auto_free char *base = path_join(sides->scratch, "a"),
		       *patched = path_join(sides->scratch, "b");
	auto_names touched = { 0 };

	list_touched(&sides->base, &touched);
	list_touched(&sides->patched, &touched);

	int err = write_side(sides, base, &sides->base, &touched, error) ?:
			  write_side(sides, patched, &sides->patched, &touched, error);

	for (size_t i = 0; !err && i < touched.count; i++) {
		auto_free char *before = path_join(base, touched.at[i]);
		auto_free char *after = path_join(patched, touched.at[i]);

		if (!dir_exists(before) && !dir_exists(after))
			err = change_add_file(change, touched.at[i], before, after, error);
	}
	return err;
}

int sides_read(const struct kbuild_request *request, const char *range, struct sides *sides,
	       struct change *change, struct error *error)
{
	auto_free char *scratch =
		xasprintf("%s/rxefuzz-check-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);

	if (!mkdtemp(scratch) || !(sides->scratch = realpath(scratch, NULL)))
		return error_file(error, -errno, "make", scratch);

	int err = kbuild_source(request, &sides->tree, error);

	if (!err && range)
		err = add_range(sides, range, error);
	for (size_t i = 0; !err && i < request->patches.count; i++)
		err = add_file(sides, request->patches.at[i], error);
	if (!err && range && !*sides->patched_commit)
		err = add_untracked(sides, change, error);
	return err ?: compare_files(sides, change, error);
}

void sides_free(struct sides *sides)
{
	if (sides->scratch)
		dir_remove(sides->scratch);
	free(sides->scratch);
	free(sides->tree);
	names_free(&sides->base);
	names_free(&sides->patched);
}
