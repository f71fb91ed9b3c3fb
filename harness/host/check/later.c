#include "host/check/later.h"

#include <errno.h>

#include "scenario/parse.h"
#include "triage/store/backlog.h"

static int promote(const struct catalog *catalog, const char *dir, const struct finding *finding,
		   struct error *error)
{
	auto_free char *candidate = catalog_place(catalog, SHELF_UNCONFIRMED, finding, NULL);
	auto_free char *path = path_join(dir, FINDING_SCENARIO);
	auto_scenario scenario = { 0 };
	struct error ignored;

	/* A worker may be replacing it just now. */
	if (backlog_step_in(candidate, NULL) == TRIAGE_CONFIRM ||
	    scenario_load(path, &scenario, &ignored))
		return 0;
	if (catalog_explains(catalog, &scenario, finding)) {
		store_remove(dir);
		return 0;
	}
	store_remove(candidate);
	if (!rename(dir, candidate) || errno == ENOENT || errno == ENOTEMPTY)
		return 0;
	return error_file(error, -errno, "move", dir);
}

int later_promote(const struct catalog *catalog, struct error *error)
{
	auto_entries later = catalog_list(catalog, SHELF_LATER, "", NULL);
	int err = 0;

	for (size_t i = 0; !err && i < later.findings.count; i++)
		err = promote(catalog, later.dirs.at[i], &later.findings.at[i], error);
	return err;
}
