#include "host/campaign/intake.h"

#include "host/runner/provenance.h"
#include "scenario/join.h"
#include "scenario/print.h"
#include "triage/store/backlog.h"
#include "triage/store/store.h"

#define EAGER_TRIES 4

void intake_open(struct intake *intake, const struct campaign *campaign, const struct guest *guest)
{
	*intake = (struct intake){ .campaign = campaign,
				   .work = campaign->settings.work,
				   .guest = guest };
}

void intake_free(struct intake *intake)
{
	findings_free(&intake->met);
	for (size_t i = 0; i < EARLIER_INPUTS; i++)
		scenario_free(&intake->earlier[i]);
}

void intake_remember(struct intake *intake, const struct scenario *scenario,
		     const struct verdict *verdict)
{
	if (!guest_is_running(intake->guest))
		intake->earlier_count = 0;
	/* These would change what the later ones do, if all ran in one process. */
	else if (!verdict->findings.count &&
		 !(scenario_flags(scenario) & (OP_FRESH | OP_DISTURBS | OP_REVOKES))) {
		struct scenario *slot = &intake->earlier[intake->earlier_count++ % EARLIER_INPUTS];

		scenario_free(slot);
		*slot = scenario_copy(scenario);
	}
}

static int save_earlier(const struct intake *intake, const char *dir, struct error *error)
{
	auto_free char *path = path_join(dir, FINDING_EARLIER);
	size_t count = intake->earlier_count;
	auto_scenario joined = { 0 };

	for (size_t i = count - MIN(count, EARLIER_INPUTS); i < count; i++)
		scenario_join(&joined, &intake->earlier[i % EARLIER_INPUTS]);

	int err = joined.count ? scenario_save(&joined, path, error) : 0;

	/* It may have been confirmed and moved already. */
	return dir_exists(dir) ? err : 0;
}

/* Whether an earlier sighting still waits for its turn. */
static bool is_waiting(const struct intake *intake, const char *id)
{
	auto_free char *dir = store_path(intake->work, SHELF_UNCONFIRMED, id);
	json_auto_t *setup = guest_setup_json(intake->guest);
	auto_findings shelved = { 0 };
	struct error ignored;

	return !store_read(dir, &shelved, &ignored) &&
	       finding_next_step(shelved.at) == TRIAGE_CONFIRM &&
	       finding_has_setup(shelved.at, setup);
}

static bool is_worth_trying(struct intake *intake, const struct finding *finding)
{
	struct finding *met = findings_find(&intake->met, finding->id);

	if (store_has(intake->work, SHELF_FINDINGS, finding->id) || is_waiting(intake, finding->id))
		return false;
	if (!met) {
		met = findings_add_copy(&intake->met, finding);
		met->runs = 0;
	}
	/* Later sightings get a try ever more seldom. */
	met->runs++;
	return met->runs <= EAGER_TRIES || !(met->runs & (met->runs - 1));
}

static int shelve(const struct intake *intake, const struct finding *finding,
		  const struct scenario *scenario, const char *log, struct error *error)
{
	/* The kernel's own report counts at once. */
	const char *shelf = streq(finding->kind, "kernel") ? SHELF_FINDINGS : SHELF_UNCONFIRMED;
	auto_free char *dir = store_path(intake->work, shelf, finding->id);
	auto_findings copy = { 0 };

	finding_set_next_step(findings_add_copy(&copy, finding), TRIAGE_CONFIRM);
	store_remove(intake->work, SHELF_UNCONFIRMED, finding->id);

	int err = provenance_store_finding(intake->guest, intake->work, shelf, copy.at, scenario,
					   log, error);

	/* Anything else was met in a fresh process, which earlier inputs cannot have touched. */
	return err || !streq(finding->blame, "kernel") ? err : save_earlier(intake, dir, error);
}

int intake_take(struct intake *intake, const struct scenario *scenario,
		const struct verdict *verdict, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < verdict->findings.count; i++)
		if (is_worth_trying(intake, &verdict->findings.at[i]))
			err = shelve(intake, &verdict->findings.at[i], scenario,
				     text_str(&verdict->log), error);
	return err;
}
