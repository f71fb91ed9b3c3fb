/* Configures the kernel, and checks that the tree took every option. */
#include <errno.h>

#include "base/embed.h"
#include "host/kernel/steps.h"

EMBED(kbuild_common_options, "harness/host/kernel/data/common.config");
EMBED(kbuild_debug_options, "harness/host/kernel/data/debug.config");

/* Begins the line of an option that not every version has. */
#define OPTIONAL_MARK '?'

static void list_options(const char *fragment, struct names *options)
{
	auto_free char *lines = xstrdup(fragment);
	char *rest = lines;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line && *line != '#')
			names_add(options, line);
}

static int write_request(const char *path, const struct names *options, struct error *error)
{
	auto_text text = { 0 };

	for (size_t i = 0; i < options->count; i++)
		text_printf(&text, "%s\n", options->at[i] + (*options->at[i] == OPTIONAL_MARK));
	return file_write(path, text.data, text.length, error);
}

/* Kconfig drops an unknown option, or one with an unmet dependency, without a word. */
static int check_taken(const struct build *build, const struct names *options, struct error *error)
{
	auto_free char *path = xasprintf("%s/.config", build->objects);
	auto_text config = { 0 };
	auto_text dropped = { 0 };

	text_puts(&config, "\n");

	int err = file_read(path, KBUILD_FILE_LIMIT, &config, error);

	if (err)
		return err;
	for (size_t i = 0; i < options->count; i++) {
		auto_free char *line = xasprintf("\n%s\n", options->at[i]);

		if (*options->at[i] != OPTIONAL_MARK && !strstr(config.data, line))
			text_printf(&dropped, " %s", options->at[i]);
	}
	if (dropped.length)
		return error_set(error, -ENOTSUP,
				 "%s dropped options that the %s profile needs:%s\n"
				 "It lacks them, or they depend on others; "
				 "a --patch to its Kconfig files can select those",
				 build->origin, kbuild_profile_name(build->request->profile),
				 dropped.data);
	return 0;
}

int config_apply(const struct build *build, struct error *error)
{
	auto_free char *path = xasprintf("%s/requested.config", build->objects);
	auto_free char *setting = xasprintf("KCONFIG_ALLCONFIG=%s", path);
	auto_names options = { 0 };

	list_options(kbuild_common_options, &options);
	if (build->request->profile == KBUILD_DEBUG)
		list_options(kbuild_debug_options, &options);

	int err = write_request(path, &options, error);

	err = err ?: make_run(build, (const char *const[]){ setting, "allnoconfig", NULL }, error);
	return err ?: check_taken(build, &options, error);
}
