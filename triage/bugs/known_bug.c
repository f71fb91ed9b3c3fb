#include "triage/bugs/known_bug.h"

#include <errno.h>
#include <inttypes.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/hash.h"
#include "scenario/parse.h"

#define ENDING ".rxe"
/* Inlining moves a title this far along a stack at most. */
#define FRAMES_COMPARED 4

static int add_trigger(struct known_bug *bug, const char *text, bool is_sure, struct error *error)
{
	struct trigger *trigger = APPEND(bug->triggers, bug->trigger_count);

	trigger->is_sure = is_sure;
	return trigger_parse(text, trigger, error);
}

static int read_trigger(struct known_bug *bug, const char *text, struct error *error)
{
	return add_trigger(bug, text, true, error);
}

static int read_chance(struct known_bug *bug, const char *text, struct error *error)
{
	return add_trigger(bug, text, false, error);
}

static int read_symptom(struct known_bug *bug, const char *text, struct error *error)
{
	if (!text[strspn(text, "*?| ")])
		return error_set(error, -EINVAL, "this symptom would fit every finding");
	names_add(&bug->symptoms, text);
	return 0;
}

static int read_leaks(struct known_bug *bug, const char *text, struct error *error MAYBE_UNUSED)
{
	names_add(&bug->leaks, text);
	return 0;
}

/* The title stands in quotes. */
static int read_expectation(struct known_bug *bug, const char *text, struct error *error)
{
	const char *start = strchr(text, '"'), *end = start ? strchr(start + 1, '"') : NULL;
	auto_free char *title = end ? xasprintf("%.*s", (int)(end - start - 1), start + 1) : NULL;

	return title ? read_symptom(bug, title, error) : 0;
}

static int read_options(struct known_bug *bug, const char *text, struct error *error)
{
	bug->needs_siw |= streq(text, "--device=siw");
	bug->needs_guard_heap |= streq(text, "--guard-heap");
	if (streq(text, "--device=siw") || streq(text, "--guard-heap"))
		return 0;
	return error_set(error, -EINVAL, "the option is --device=siw or --guard-heap");
}

static const struct {
	const char *start;
	int (*read)(struct known_bug *bug, const char *text, struct error *error);
} comments[] = {
	{ "# Expected: ", read_expectation }, { "# Symptom: ", read_symptom },
	{ "# Trigger: ", read_trigger },      { "# Sometimes: ", read_chance },
	{ "# Option: ", read_options },	      { "# Leaks: ", read_leaks },
};

static int read_comments(struct known_bug *bug, char *text, struct error *error)
{
	unsigned int number = 1;

	for (char *line; (line = strsep(&text, "\n")); number++) {
		for (size_t end = strlen(line); end && strchr(" \t\r", line[end - 1]);)
			line[--end] = '\0';
		for (size_t i = 0; i < ARRAY_SIZE(comments); i++)
			if (starts_with(line, comments[i].start) &&
			    comments[i].read(bug, line + strlen(comments[i].start), error))
				return error_set(error, -EINVAL, "%s:%u: %s", bug->path, number,
						 error->text);
	}
	return 0;
}

/* The stored finding beside a minimal scenario tells its symptom without a run. */
static void learn_from_folder(struct known_bug *bug)
{
	auto_free char *path =
		xasprintf("%.*sfinding.json", (int)(basename(bug->path) - bug->path), bug->path);
	json_auto_t *finding = json_load_file(path, 0, NULL);
	bool is_minimal = streq(bug->name, "minimal");
	const json_t *account = is_minimal ? json_object_get(finding, "minimal") : finding;

	if (!*json_text(finding, "title") || !(is_minimal || streq(bug->name, "scenario")))
		return;

	json_auto_t *titles = json_pack("[O]", json_object_get(finding, "title"));
	const json_t *option;
	size_t i;

	known_bug_learn(bug, titles, json_object_get(account, "faults"));
	json_array_foreach(json_object_get(finding, "options"), i, option)
		read_options(bug, json_string_value(option) ?: "", &(struct error){ 0 });
}

int known_bug_load(const char *path, struct known_bug *bug, struct error *error)
{
	const char *name = basename(path);
	auto_text text = { 0 };
	int err = file_read(path, MAX_SCENARIO_BYTES, &text, error);

	bug->path = xstrdup(path);
	bug->name = xasprintf(
		"%.*s", (int)(strlen(name) - (ends_with(name, ENDING) ? strlen(ENDING) : 0)), name);
	err = err ?: scenario_parse(path, text_str(&text), text.length, &bug->scenario, error);
	err = err ?: text_to_utf8(&text, path, error);
	if (err)
		return err;
	if (!bug->scenario.count)
		return error_set(error, -EINVAL, "%s has no calls, and so shows no bug", path);
	bug->text_hash = hash_string(0, text.data);
	SET_TEXT(bug->key, "%016" PRIx64, bug->text_hash);
	err = read_comments(bug, text.data, error);
	if (!err)
		learn_from_folder(bug);
	return err;
}

void known_bug_free(struct known_bug *bug)
{
	for (size_t i = 0; i < bug->trigger_count; i++)
		trigger_free(&bug->triggers[i]);
	free(bug->triggers);
	free(bug->path);
	free(bug->name);
	free(bug->reason);
	scenario_free(&bug->scenario);
	names_free(&bug->symptoms);
	names_free(&bug->leaks);
}

void known_bug_learn(struct known_bug *bug, const json_t *titles, const json_t *faults)
{
	const struct sighting own = { .scenario = &bug->scenario, .faults = faults };
	size_t count = bug->symptoms.count ? 0 : json_array_size(titles);

	for (size_t i = 0; i < count; i++)
		names_add(&bug->symptoms, json_string_value(json_array_get(titles, i)) ?: "");
	if (!bug->trigger_count)
		*APPEND(bug->triggers, bug->trigger_count) = trigger_of(&own);
}

bool known_bug_may_be_present(const struct known_bug *bug)
{
	return bug->presence == PRESENCE_UNTRIED || bug->presence == PRESENCE_PRESENT;
}

static bool has_title(const struct known_bug *bug, const char *title)
{
	for (size_t i = 0; i < bug->symptoms.count; i++)
		if (streq(bug->symptoms.at[i], title) ||
		    pattern_matches(bug->symptoms.at[i], title))
			return true;
	return false;
}

/* A campaign's first sighting of a heap block has no stack. */
static bool explains_leak(const struct known_bug *bug, const json_t *leak)
{
	const json_t *stack = json_object_get(json_object_get(leak, "made_by"), "stack");
	auto_free char *text =
		xasprintf("%s %s", json_text(leak, "resource"), json_text(leak, "what"));

	for (size_t i = 0; i < bug->leaks.count; i++)
		if (pattern_matches_with_stack(bug->leaks.at[i], text, stack))
			return true;
	return !bug->leaks.count;
}

static bool explains_leaks(const struct known_bug *bug, const struct finding *finding)
{
	const json_t *leak;
	size_t i;

	json_array_foreach(json_object_get(finding->facts, "leaked"), i, leak)
		if (!explains_leak(bug, leak))
			return false;
	return true;
}

/* Another build may inline the guilty function, or stop inlining its helper. */
bool known_bug_has_symptom(const struct known_bug *bug, const struct finding *finding)
{
	const json_t *frames = json_object_get(finding->facts, "frames") ?:
				       json_object_get(finding->facts, "stack");
	const char *title = finding->title, *place = strrchr(title, ' ');

	if (has_title(bug, title))
		return explains_leaks(bug, finding);
	if (!streq(finding->blame, "kernel") || !place || !strstr(title, " in "))
		return false;
	for (size_t i = 0; i < MIN(json_array_size(frames), FRAMES_COMPARED); i++) {
		auto_free char *moved =
			xasprintf("%.*s %s", (int)(place - title), title,
				  json_string_value(json_array_get(frames, i)) ?: "");

		if (has_title(bug, moved))
			return true;
	}
	return false;
}

bool known_bug_is_triggered(const struct known_bug *bug, const struct sighting *sighting)
{
	for (size_t i = 0; i < bug->trigger_count; i++)
		if (trigger_is_in(&bug->triggers[i], sighting))
			return true;
	return false;
}

bool known_bug_defuse(const struct known_bug *bug, struct scenario *scenario, const json_t *faults)
{
	bool changed = false;

	for (size_t i = 0; i < bug->trigger_count; i++)
		changed |= trigger_defuse(&bug->triggers[i], scenario, faults);
	return changed;
}

bool known_bug_hangs(const struct known_bug *bug)
{
	return bug->symptoms.count && strstr(bug->symptoms.at[0], "hang");
}
