#include "triage/store/catalog.h"

#include "scenario/parse.h"
#include "triage/bugs/cause.h"
#include "triage/bugs/symptoms.h"

int catalog_read(const struct known *known, const char *dir, struct findings *findings,
		 struct error *error)
{
	auto_free char *path = path_join(dir, FINDING_SCENARIO);
	auto_scenario scenario = { 0 };
	struct error ignored;
	int err = store_read(dir, findings, error);

	if (!err)
		known_recognise(known, scenario_load(path, &scenario, &ignored) ? NULL : &scenario,
				NULL, &findings->at[findings->count - 1]);
	return err;
}

struct entries catalog_list(const struct catalog *catalog, const char *shelf, const char *id,
			    struct names *unread)
{
	auto_names names = store_list(catalog->work, shelf);
	struct entries entries = { 0 };

	for (size_t i = 0; i < names.count; i++) {
		auto_free char *dir = store_path(catalog->work, shelf, names.at[i]);
		struct error error;

		if (!starts_with(names.at[i], id))
			continue;
		if (!catalog_read(catalog->known, dir, &entries.findings, &error))
			names_add(&entries.dirs, dir);
		else if (unread && file_exists(dir))
			names_add(unread, error.text);
	}
	return entries;
}

struct findings catalog_bugs(const struct catalog *catalog, struct names *unread)
{
	auto_entries entries = catalog_list(catalog, SHELF_FINDINGS, "", unread);

	return findings_by_bug(&entries.findings);
}

bool catalog_explains(const struct catalog *catalog, const struct scenario *scenario,
		      const struct finding *sighting)
{
	auto_entries entries = catalog_list(catalog, SHELF_FINDINGS, sighting->id, NULL);

	for (size_t i = 0; i < entries.findings.count; i++)
		if (cause_explains(&entries.findings.at[i], scenario, sighting))
			return true;
	return false;
}

char *catalog_place(const struct catalog *catalog, const char *shelf, const struct finding *finding,
		    const char *vacated)
{
	auto_entries entries = catalog_list(catalog, shelf, finding->id, NULL);
	auto_free char *first = store_path(catalog->work, shelf, finding->id);
	auto_free char *second = store_second_name(finding);

	for (size_t i = 0; i < entries.findings.count; i++)
		if (!streq(entries.dirs.at[i], vacated ?: "") &&
		    cause_is_same(&entries.findings.at[i], finding))
			return xstrdup(entries.dirs.at[i]);
	if (!dir_exists(first) || streq(first, vacated ?: ""))
		return TAKE(first);
	return store_path(catalog->work, shelf, second);
}

static bool holds_unreplayed(const char *dir)
{
	auto_findings earlier = { 0 };
	struct error ignored;

	return !store_read(dir, &earlier, &ignored) && finding_is_unreplayed(earlier.at);
}

int catalog_add(const struct catalog *catalog, const char *shelf, const struct finding *finding,
		const struct scenario *scenario, const char *log, struct error *error)
{
	auto_free char *dir = catalog_place(catalog, shelf, finding, NULL);

	if (!finding_is_unreplayed(finding) && holds_unreplayed(dir))
		store_remove(dir);

	int err = store_add(dir, finding, scenario, log, error);

	if (!err && streq(shelf, SHELF_FINDINGS)) {
		auto_free char *candidate =
			catalog_place(catalog, SHELF_UNCONFIRMED, finding, NULL);

		store_remove(candidate);
	}
	return err;
}

void entries_free(struct entries *entries)
{
	findings_free(&entries->findings);
	names_free(&entries->dirs);
}
