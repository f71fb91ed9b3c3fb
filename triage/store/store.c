#include "triage/store/store.h"

#include <errno.h>

#include "base/file.h"
#include "scenario/print.h"

#define LARGEST_FINDING (16U << 20)

char *store_path(const char *work, const char *shelf, const char *id)
{
	return xasprintf("%s/%s/%s", work, shelf, id);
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

	/* Whether it is known is for each reader's list to say. */
	json_object_del(json, "known");
	json_object_del(json, "known_reason");

	auto_free char *dump = json_dumps(json, JSON_INDENT(2));
	auto_free char *text = xasprintf("%s\n", dump);

	return file_write(path, text, strlen(text), error);
}

int store_publish(const char *draft, const char *dir, struct error *error)
{
	int err = path_publish(draft, dir);

	return err && err != -ENOTEMPTY && err != -EEXIST ? error_file(error, err, "write", dir) :
							    0;
}

int store_add(const char *work, const char *shelf, const struct finding *finding,
	      const struct scenario *scenario, const char *log, struct error *error)
{
	auto_free char *dir = store_path(work, shelf, finding->id);
	auto_free char *draft = path_draft(dir);
	auto_free char *scenario_path = path_join(draft, FINDING_SCENARIO);
	auto_free char *log_path = path_join(draft, FINDING_LOG);
	int err = dir_make(draft, error) ?: store_write_finding(draft, finding, error);

	if (!err && scenario)
		err = scenario_save(scenario, scenario_path, error);
	err = err ?: file_write(log_path, log, strlen(log), error);
	err = err ?: store_publish(draft, dir, error);
	dir_remove(draft);
	return err;
}

void store_remove(const char *work, const char *shelf, const char *id)
{
	auto_free char *dir = store_path(work, shelf, id);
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

int store_read(const char *dir, struct findings *findings, struct error *error)
{
	auto_free char *path = path_join(dir, FINDING_FILE);
	json_auto_t *json = NULL;

	return store_read_json(path, &json, error) ?:
						     findings_add_json(findings, json, path, error);
}

struct names store_list(const char *work, const char *shelf)
{
	auto_free char *dir = store_path(work, shelf, "");
	struct names ids = { 0 };

	dir_list(dir, &ids);
	return ids;
}

void store_read_all(const char *work, const char *shelf, struct findings *findings)
{
	auto_names ids = store_list(work, shelf);

	for (size_t i = 0; i < ids.count; i++) {
		auto_free char *dir = store_path(work, shelf, ids.at[i]);
		struct error error;

		if (store_read(dir, findings, &error))
			notice("passing over a finding: %s", error.text);
	}
}

size_t store_count(const char *work, const char *shelf)
{
	auto_names ids = store_list(work, shelf);

	return ids.count;
}

char *store_find(const char *work, const char *prefix)
{
	static const char *const shelves[] = { SHELF_FINDINGS, SHELF_UNCONFIRMED };

	for (size_t shelf = 0; strlen(prefix) >= 4 && shelf < ARRAY_SIZE(shelves); shelf++) {
		auto_names ids = store_list(work, shelves[shelf]);
		size_t matches = 0, match = 0;

		for (size_t i = 0; i < ids.count; i++) {
			if (starts_with(ids.at[i], prefix)) {
				matches++;
				match = i;
			}
		}
		if (matches)
			return matches == 1 ? store_path(work, shelves[shelf], ids.at[match]) :
					      NULL;
	}
	return NULL;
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
