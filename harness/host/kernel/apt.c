#include "host/kernel/apt.h"

#include <ctype.h>
#include <errno.h>

#include "base/process.h"
#include "host/kernel/unpack.h"

#define IMAGE_PREFIX "linux-image-"
#define SOURCE_PREFIX "linux-source-"

/* The generic kernels, best first: the cloud ones lack rxe. */
static const char *const meta_packages[] = { "linux-image-6.12-amd64", "linux-image-amd64" };

/* The words that apt-cache prints; none if it fails. */
static struct names ask_apt(const char *const *argv)
{
	const char *const env[] = { "LC_ALL=C", NULL };
	struct names words = { 0 };
	auto_text output = { 0 };
	struct error ignored;

	if (process_run(&(struct spawn){ .argv = argv, .env = env }, deadline_in(SECONDS(60)),
			&output, &ignored))
		return words;
	for (char *rest = output.data, *word; (word = strsep(&rest, " \n"));)
		if (*word)
			names_add(&words, word);
	return words;
}

static struct names dependencies_of(const char *package)
{
	return ask_apt(
		(const char *const[]){ "apt-cache", "depends", "--important", package, NULL });
}

static bool has_version_after(const char *name, const char *prefix)
{
	return starts_with(name, prefix) && isdigit((unsigned char)name[strlen(prefix)]);
}

static char *image_behind(const char *meta_package)
{
	auto_names words = dependencies_of(meta_package);

	for (size_t i = 0; i < words.count; i++)
		if (has_version_after(words.at[i], IMAGE_PREFIX) &&
		    !streq(words.at[i], meta_package))
			return xstrdup(words.at[i]);
	return NULL;
}

void apt_kernel_packages(struct names *packages)
{
	auto_free char *image = NULL;

	for (size_t i = 0; !image && i < ARRAY_SIZE(meta_packages); i++)
		image = image_behind(meta_packages[i]);
	if (!image)
		return;
	names_add(packages, image);

	/* Newer kernels are split into packages whose names end in the same release. */
	auto_names words = dependencies_of(image);

	for (size_t i = 0; i < words.count; i++)
		if (ends_with(words.at[i], image + strlen(IMAGE_PREFIX)) &&
		    !names_contain(packages, words.at[i]))
			names_add(packages, words.at[i]);
}

/* The meta-package would give the oldest of the series that the distribution offers. */
char *apt_source_package(void)
{
	auto_names words =
		ask_apt((const char *const[]){ "apt-cache", "pkgnames", SOURCE_PREFIX, NULL });
	const char *newest = NULL;

	for (size_t i = 0; i < words.count; i++)
		if (has_version_after(words.at[i], SOURCE_PREFIX) &&
		    (!newest || strverscmp(words.at[i], newest) > 0))
			newest = words.at[i];
	return newest ? xstrdup(newest) : NULL;
}

static int download(const char *package, const char *dir, struct names *files, struct error *error)
{
	const char *const argv[] = { "apt-get", "-q", "download", package, NULL };
	auto_free char *pattern = xasprintf("%s_*.deb", package);
	auto_text output = { 0 };

	if (process_run(&(struct spawn){ .argv = argv, .dir = dir }, deadline_in(SECONDS(1800)),
			&output, error))
		return error_set(error, -EIO, "cannot download %s (try 'apt-get update' first): %s",
				 package, error->text);

	auto_free char *file = path_newest(dir, pattern);

	if (!file)
		return error_set(error, -EIO, "apt-get left no package %s in %s", package, dir);
	names_add(files, file);
	return 0;
}

int apt_fetch(const struct names *packages, const char *dir, struct error *error)
{
	auto_free char *downloads = xasprintf("%s.download", dir);
	auto_free char *draft = path_draft(downloads);
	auto_names files = { 0 };
	int err = dir_make(draft, error);

	for (size_t i = 0; !err && i < packages->count; i++)
		err = download(packages->at[i], draft, &files, error);
	err = err ?: unpack_archives(&files, dir, error);
	dir_remove(draft);
	/* Never -EINVAL, since the user named none of these files. */
	return err ? -EIO : 0;
}
