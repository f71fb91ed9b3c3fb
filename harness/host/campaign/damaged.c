#include "host/campaign/damaged.h"

#include <errno.h>

#include "host/campaign/intake.h"
#include "scenario/parse.h"

static int set_aside(const char *work, const char *shelf, const char *name, struct error *error)
{
	auto_free char *dir = store_path(work, shelf, name);
	auto_free char *aside = store_path(work, SHELF_DAMAGED, "");
	auto_findings findings = { 0 };
	struct error cause;
	int err = store_is_name(name) ? store_read(dir, &findings, &cause) : 0;

	/* A later release's finding is not damaged, and another campaign may just have moved one.
	 */
	if (!err || err == -EPROTO || !dir_exists(dir))
		return 0;
	err = dir_make(aside, error);
	for (unsigned int copy = 1; !err; copy++) {
		auto_free char *target = xasprintf("%s%s.%u", aside, name, copy);

		if (file_exists(target))
			continue;
		if (rename(dir, target) && errno != ENOENT)
			return error_file(error, -errno, "move", dir);
		notice("%s; set aside as %s", cause.text, target);
		break;
	}
	return err;
}

/* The name's part before the dot tells the id, and may tell the bug. */
static bool is_found_again(const char *work, const char *name)
{
	auto_free char *original = xasprintf("%.*s", (int)strcspn(name, "."), name);

	return store_has(work, SHELF_FINDINGS, original);
}

struct names damaged_list_lost(const char *work)
{
	auto_names names = store_list(work, SHELF_DAMAGED);
	struct names lost = { 0 };

	for (size_t i = 0; i < names.count; i++)
		if (!is_found_again(work, names.at[i]))
			*APPEND(lost.at, lost.count) = store_path(work, SHELF_DAMAGED, names.at[i]);
	return lost;
}

static int replay(struct intake *intake, struct machine *machine, const char *dir,
		  struct error *error)
{
	auto_free char *path = path_join(dir, FINDING_SCENARIO);
	auto_scenario scenario = { 0 };
	auto_verdict verdict = { 0 };
	struct error ignored;

	if (scenario_load(path, &scenario, &ignored))
		return 0;
	scenario_number_lines(&scenario);
	return machine->runner.run(&machine->runner, &scenario, RUN_NEW_GUEST, &verdict, error) ?:
		       intake_take(intake, &scenario, &verdict, error);
}

int damaged_recover(const struct campaign *campaign, struct known *known, struct machine *machine,
		    struct error *error)
{
	static const char *const shelves[] = { SHELF_FINDINGS, SHELF_UNCONFIRMED };
	const char *work = campaign->settings.work;
	AUTO(intake_free) struct intake intake = { 0 };
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(shelves); i++) {
		auto_names names = store_list(work, shelves[i]);

		for (size_t k = 0; !err && k < names.count; k++)
			err = set_aside(work, shelves[i], names.at[k], error);
	}

	auto_names lost = damaged_list_lost(work);

	intake_open(&intake, campaign, &machine->guest, known);
	for (size_t i = 0; !err && i < lost.count; i++)
		err = replay(&intake, machine, lost.at[i], error);
	return err;
}
