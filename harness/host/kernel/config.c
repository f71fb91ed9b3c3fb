/* Configures the kernel, and says which options the tree did not take. */
#include <errno.h>

#include "base/embed.h"
#include "base/hash.h"
#include "host/kernel/steps.h"

EMBED(kbuild_common_options, "harness/host/kernel/data/common.config");

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define LARGEST_CONFIG (4U << 20)
#define MOST_NAMED 20U

/* The marks that a line of a profile may begin with. */
enum mark {
	MARK_NEEDED = '!',
	MARK_SOME_VERSIONS = '?',
};

struct setting {
	char *name, *value;
	/* "FILE:LINE" if it is the user's; NULL if it is the profile's. */
	char *origin;
	char mark;
};

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < settings->count; i++) {
		free(settings->at[i].name);
		free(settings->at[i].value);
		free(settings->at[i].origin);
	}
	free(settings->at);
}

uint64_t settings_hash(const struct settings *settings)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < settings->count; i++)
		hash = hash_string(hash_string(hash, settings->at[i].name), settings->at[i].value);
	return hash;
}

static struct setting *find_setting(const struct settings *settings, const char *name)
{
	for (size_t i = 0; i < settings->count; i++)
		if (streq(settings->at[i].name, name))
			return &settings->at[i];
	return NULL;
}

/* Reads "CONFIG_X=value" or "# CONFIG_X is not set", whose value is n. */
static bool parse_setting(const char *line, struct setting *setting)
{
	bool is_comment = starts_with(line, "# ");
	const char *name = is_comment ? line + 2 : line;
	const char *end = name + strspn(name, NAME_CHARACTERS);

	if (!starts_with(name, "CONFIG_") ||
	    !(is_comment ? streq(end, " is not set") : end[0] == '=' && end[1]))
		return false;
	setting->name = xasprintf("%.*s", (int)(end - name), name);
	setting->value = xstrdup(is_comment ? "n" : end + 1);
	return true;
}

/* For a profile or a .config, whose other lines are comments. */
static void add_settings(const char *text, struct settings *settings)
{
	auto_free char *lines = xstrdup(text);

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		struct setting setting = { 0 };

		if (*line == MARK_NEEDED || *line == MARK_SOME_VERSIONS)
			setting.mark = *line++;
		if (parse_setting(line, &setting))
			*APPEND(settings->at, settings->count) = setting;
	}
}

/* A module serves as well as built-in code, but only modules get coverage and faults. */
static bool serves(const char *value, const char *wanted)
{
	return streq(value, wanted) || (streq(wanted, "y") && streq(value, "m"));
}

/* Takes over the strings of @setting. */
static int override(struct settings *settings, struct setting setting, struct error *error)
{
	struct setting *earlier = find_setting(settings, setting.name);
	int err = 0;

	if (!earlier) {
		*APPEND(settings->at, settings->count) = setting;
		return 0;
	}
	if (earlier->mark == MARK_NEEDED && !serves(setting.value, earlier->value))
		err = error_set(error, -EINVAL, "%s: the profile cannot work without %s=%s",
				setting.origin, earlier->name, earlier->value);
	setting.mark = earlier->mark == MARK_NEEDED ? MARK_NEEDED : 0;
	free(earlier->name);
	free(earlier->value);
	free(earlier->origin);
	*earlier = setting;
	return err;
}

static int add_user_file(const char *path, struct settings *settings, struct error *error)
{
	auto_text text = { 0 };
	int err = file_read(path, LARGEST_CONFIG, &text, error) ? -EINVAL : 0;
	size_t number = 0;

	if (!err && strlen(text_str(&text)) != text.length)
		return error_set(error, -EINVAL,
				 "%s is not text; --config takes lines of a .config", path);
	for (char *rest = text.data, *line; !err && (line = strsep(&rest, "\n"));) {
		struct setting setting = { 0 };

		number++;
		line += strspn(line, " \t");
		for (size_t length = strlen(line); length && strchr(" \t\r", line[length - 1]);)
			line[--length] = '\0';
		if (parse_setting(line, &setting)) {
			setting.origin = xasprintf("%s:%zu", path, number);
			err = override(settings, setting, error);
		} else if (*line && *line != '#') {
			err = error_set(
				error, -EINVAL,
				"%s:%zu: '%.80s' is neither CONFIG_NAME=VALUE nor '# CONFIG_NAME is not set'",
				path, number, line);
		}
	}
	return err;
}

int config_read(struct build *build, struct error *error)
{
	const struct names *files = &build->request->configs;
	int err = 0;

	add_settings(kbuild_common_options, &build->settings);
	add_settings(build->request->profile->options, &build->settings);
	for (size_t i = 0; !err && i < files->count; i++)
		err = add_user_file(files->at[i], &build->settings, error);
	return err;
}

static int write_request(const char *path, const struct settings *settings, struct error *error)
{
	auto_text text = { 0 };

	for (const struct setting *at = settings->at; at < settings->at + settings->count; at++)
		if (streq(at->value, "n"))
			text_printf(&text, "# %s is not set\n", at->name);
		else
			text_printf(&text, "%s=%s\n", at->name, at->value);
	return file_write(path, text.data, text.length, error);
}

/* Lists the settings with @mark that are not as asked for in @result. */
static void list_dropped(const struct settings *wanted, const struct settings *result, char mark,
			 struct text *list)
{
	size_t count = 0;

	for (const struct setting *at = wanted->at; at < wanted->at + wanted->count; at++) {
		const struct setting *got = find_setting(result, at->name);

		if (at->mark != mark || serves(got ? got->value : "n", at->value) ||
		    count++ >= MOST_NAMED)
			continue;
		text_printf(list, " %s=%s", at->name, at->value);
		if (at->origin)
			text_printf(list, " (%s)", at->origin);
	}
	if (count > MOST_NAMED)
		text_printf(list, " and %zu more", count - MOST_NAMED);
}

/* Kconfig drops an unknown option, or one with an unmet dependency, without a word. */
static int check_taken(const struct build *build, struct error *error)
{
	auto_free char *path = xasprintf("%s/.config", build->objects);
	AUTO(settings_free) struct settings result = { 0 };
	auto_text config = { 0 }, needed = { 0 }, others = { 0 };
	int err = file_read(path, LARGEST_CONFIG, &config, error);

	if (err)
		return err;
	add_settings(text_str(&config), &result);
	list_dropped(&build->settings, &result, MARK_NEEDED, &needed);
	list_dropped(&build->settings, &result, 0, &others);
	if (needed.length)
		return error_set(
			error, -ENOTSUP,
			"%s dropped options that the %s profile needs:%s\nIt lacks them, or they depend on others, which a --config file can set",
			build->origin, build->request->profile->name, needed.data);
	if (others.length)
		notice("going on without options that %s lacks, or whose dependencies are not met:%s",
		       build->origin, others.data);
	return 0;
}

int config_apply(const struct build *build, struct error *error)
{
	auto_free char *path = xasprintf("%s/requested.config", build->objects);
	auto_free char *setting = xasprintf("KCONFIG_ALLCONFIG=%s", path);
	int err = write_request(path, &build->settings, error);

	err = err ?: make_run(build, (const char *const[]){ setting, "allnoconfig", NULL }, error);
	return err ?: check_taken(build, error);
}
