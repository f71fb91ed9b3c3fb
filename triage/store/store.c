#include "triage/store/store.h"

#include <errno.h>

#include "base/file.h"
#include "scenario/print.h"

#define LARGEST_FINDING (16U << 20)
#define DIGITS "0123456789abcdef"
#define SUFFIX_DIGITS 8

char *store_path(const char *work, const char *shelf, const char *id)
{
	return xasprintf("%s/%s/%s", work, shelf, id);
}

const char *store_best_scenario(const char *dir)
{
	auto_free char *minimal = path_join(dir, FINDING_MINIMAL);

	return file_exists(minimal) ? FINDING_MINIMAL : FINDING_SCENARIO;
}

char *store_second_name(const struct finding *finding)
{
	return xasprintf("%s-%.*s", finding->id, SUFFIX_DIGITS, finding->bug);
}

bool store_is_name(const char *name)
{
	const char *suffix = name + strspn(name, DIGITS);

	return suffix - name == FINDING_ID_LENGTH &&
	       (!*suffix || (*suffix == '-' && strspn(suffix + 1, DIGITS) == SUFFIX_DIGITS &&
			     !suffix[1 + SUFFIX_DIGITS]));
}

bool store_has(const char *work, const char *shelf, const char *id)
{
	auto_free char *dir = store_path(work, shelf, id);

	return dir_exists(dir);
}

int store_write_finding(const char *dir, const struct finding *finding, struct error *error)
{
	json_auto_t *json = finding_json(finding);
	auto_free char *path = path_join(dir, FINDING_FILE);

	/* Each reader's own list decides whether the finding is known. */
	json_object_del(json, "known");
	json_object_del(json, "known_reason");
	json_object_del(json, "symptoms");

	auto_free char *dump = json_dumps(json, JSON_INDENT(2));
	auto_free char *text = xasprintf("%s\n", dump);

	return file_write(path, text, strlen(text), error);
}

/* An earlier folder of that name stays. */
static int publish(const char *draft, const char *dir, struct error *error)
{
	int err = path_publish(draft, dir);

	return err && err != -ENOTEMPTY && err != -EEXIST ? error_file(error, err, "write", dir) :
							    0;
}

int store_add(const char *dir, const struct finding *finding, const struct scenario *scenario,
	      const char *log, struct error *error)
{
	auto_free char *draft = path_draft(dir);
	auto_free char *scenario_path = path_join(draft, FINDING_SCENARIO);
	auto_free char *log_path = path_join(draft, FINDING_LOG);
	int err = dir_make(draft, error) ?: store_write_finding(draft, finding, error);

	if (!err && scenario)
		err = scenario_save(scenario, scenario_path, error);
	err = err ?: file_write(log_path, log, strlen(log), error);
	err = err ?: publish(draft, dir, error);
	dir_remove(draft);
	return err;
}

void store_remove(const char *dir)
{
	auto_free char *hidden = path_draft(dir);

	if (rename(dir, hidden) == 0)
		dir_remove(hidden);
}

int store_read_json(const char *path, json_t **json, struct error *error)
{
	auto_text text = { 0 };
	json_error_t problem;
	int err = file_read(path, LARGEST_FINDING, &text, error);

	if (err)
		return err;
	*json = json_loadb(text_str(&text), text.length, 0, &problem);
	if (!*json)
		return error_set(error, -EINVAL, "%s:%d: %s", path, problem.line, problem.text);
	return json_check_format(*json, path, error);
}

/* Older findings lack "replays". One hit in several runs, and no further step, means the same. */
static void label_old_report(struct finding *finding, const json_t *json)
{
	if (!json_object_get(json, "bug") && streq(finding->kind, "kernel") && finding->hits == 1 &&
	    finding->runs > 1 && !json_object_get(json, "minimal") &&
	    !json_object_get(json, "pending") && !json_object_get(json, "command"))
		finding_mark_unreplayed(finding);
}

int store_read(const char *dir, struct findings *findings, struct error *error)
{
	auto_free char *path = path_join(dir, FINDING_FILE);
	json_auto_t *json = NULL;
	int err = store_read_json(path, &json, error) ?:
			  findings_add_json(findings, json, path, error);

	if (!err)
		label_old_report(&findings->at[findings->count - 1], json);
	return err;
}

struct names store_list(const char *work, const char *shelf)
{
	auto_free char *dir = store_path(work, shelf, "");
	struct names ids = { 0 };

	dir_list(dir, &ids);
	return ids;
}

size_t store_count(const char *work, const char *shelf)
{
	auto_names ids = store_list(work, shelf);

	return ids.count;
}

/* Of the bugs that share an id, the start of that id names the first. */
static char *find_by_name(const char *work, const char *shelf, const char *prefix, bool *is_unclear)
{
	auto_names names = store_list(work, shelf);
	const char *first = NULL;

	for (size_t i = 0; i < names.count; i++) {
		if (!starts_with(names.at[i], prefix))
			continue;
		*is_unclear |= first && strncmp(first, names.at[i], FINDING_ID_LENGTH) != 0;
		first = first ?: names.at[i];
	}
	return first && !*is_unclear ? store_path(work, shelf, first) : NULL;
}

static char *find_by_bug(const char *work, const char *prefix)
{
	auto_names names = store_list(work, SHELF_FINDINGS);
	auto_findings seen = { 0 };
	auto_free char *found = NULL;
	size_t first = 0;

	for (size_t i = 0; i < names.count; i++) {
		auto_free char *dir = store_path(work, SHELF_FINDINGS, names.at[i]);
		struct error ignored;

		if (store_read(dir, &seen, &ignored) ||
		    !starts_with(seen.at[seen.count - 1].bug, prefix))
			continue;
		if (found && !streq(seen.at[first].bug, seen.at[seen.count - 1].bug))
			return NULL;
		first = seen.count - 1;
		found = found ?: TAKE(dir);
	}
	return TAKE(found);
}

char *store_find(const char *work, const char *prefix)
{
	static const char *const shelves[] = { SHELF_FINDINGS, SHELF_UNCONFIRMED };
	bool is_unclear = strlen(prefix) < 4;
	char *dir = NULL;

	for (size_t i = 0; !dir && !is_unclear && i < ARRAY_SIZE(shelves); i++)
		dir = find_by_name(work, shelves[i], prefix, &is_unclear);
	return dir || is_unclear ? dir : find_by_bug(work, prefix);
}

char *store_locate(const char *work, const char *name, struct error *error)
{
	char *dir = dir_exists(name) ? xstrdup(name) : store_find(work, name);

	if (!dir)
		error_format(error, "%s has no single finding '%s'; 'rxefuzz findings' lists them",
			     work, name);
	return dir;
}

int store_check_work(const char *work, struct error *error)
{
	if (dir_exists(work))
		return 0;
	return error_set(error, -ENOENT, "there is no work folder %s; name one with --work", work);
}
