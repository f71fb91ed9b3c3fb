#include "host/campaign/intake.h"

#include "host/runner/provenance.h"
#include "triage/store/backlog.h"

#define EAGER_TRIES 4

void intake_open(struct intake *intake, const struct campaign *campaign, const struct guest *guest,
		 struct known *known)
{
	*intake = (struct intake){ .campaign = campaign,
				   .guest = guest,
				   .known = known,
				   .catalog = { campaign->settings.work, known } };
}

void intake_free(struct intake *intake)
{
	findings_free(&intake->met);
	earlier_free(&intake->earlier);
}

void intake_remember(struct intake *intake, const struct scenario *scenario,
		     const struct verdict *verdict)
{
	if (guest_is_running(intake->guest))
		earlier_add(&intake->earlier, scenario, verdict->findings.count);
	else
		intake->earlier.count = 0;
}

/* Whether an earlier sighting in the folder @dir still waits for its turn. */
static bool is_waiting(const struct intake *intake, const char *dir)
{
	json_auto_t *setup = guest_setup_json(intake->guest);

	return backlog_step_in(dir, setup) == TRIAGE_CONFIRM;
}

/* Later sightings get a try ever more seldom. */
static bool is_due(struct intake *intake, const struct finding *finding)
{
	struct finding *met = intake->met.at, *end = met + intake->met.count;

	while (met < end && !(streq(met->id, finding->id) && streq(met->bug, finding->bug)))
		met++;
	if (met == end) {
		met = findings_add_copy(&intake->met, finding);
		met->runs = 0;
	}
	met->runs++;
	return met->runs <= EAGER_TRIES || !(met->runs & (met->runs - 1));
}

static int shelve(const struct intake *intake, const char *shelf, struct finding *finding,
		  const struct scenario *scenario, const char *log, struct error *error)
{
	auto_free char *dir = catalog_place(&intake->catalog, shelf, finding, NULL);

	finding_set_next_step(finding, TRIAGE_CONFIRM);

	int err = provenance_store_finding(intake->guest, &intake->catalog, shelf, finding,
					   scenario, log, error);

	/* Anything else was met in a fresh process, which earlier inputs cannot have touched. */
	if (err || !streq(finding->blame, "kernel"))
		return err;
	err = earlier_save(&intake->earlier, dir, error);
	/* It may have been confirmed and moved already. */
	return dir_exists(dir) ? err : 0;
}

/* The kernel's own report counts at once, unless it has a folder or may prove to be known. */
static bool counts_at_once(const struct intake *intake, const struct finding *finding)
{
	auto_free char *dir = catalog_place(&intake->catalog, SHELF_FINDINGS, finding, NULL);

	return streq(finding->kind, "kernel") && !dir_exists(dir) &&
	       !known_accepts_symptom(intake->known, finding);
}

/* A sighting with at most one fault is the likeliest to come back, so it replaces any other. */
static int keep_for_later(struct intake *intake, struct finding *finding,
			  const struct scenario *scenario, const char *log, struct error *error)
{
	if (!intake->campaign->settings.is_check || *finding->listed_as || !is_due(intake, finding))
		return 0;

	auto_free char *dir = catalog_place(&intake->catalog, SHELF_LATER, finding, NULL);

	if (json_array_size(json_object_get(finding->facts, "faults")) <= 1)
		store_remove(dir);
	return dir_exists(dir) ? 0 : shelve(intake, SHELF_LATER, finding, scenario, log, error);
}

static int take(struct intake *intake, const struct scenario *scenario, struct finding *finding,
		const struct verdict *verdict, struct error *error)
{
	struct known_bug *bug = known_recognise(intake->known, scenario, verdict->report, finding);
	const char *log = text_str(&verdict->log);

	if (catalog_explains(&intake->catalog, scenario, finding))
		return 0;
	/* Confirming an accepted bug that is known to be there would only cost time. */
	if (bug && bug->reason && bug->presence == PRESENCE_PRESENT) {
		known_bug_settle(bug, finding, true);
		finding_set_next_step(finding, TRIAGE_MINIMIZE);
		return provenance_store_finding(intake->guest, &intake->catalog, SHELF_FINDINGS,
						finding, scenario, log, error);
	}

	auto_free char *candidate =
		catalog_place(&intake->catalog, SHELF_UNCONFIRMED, finding, NULL);

	if (is_waiting(intake, candidate))
		return keep_for_later(intake, finding, scenario, log, error);
	if (!is_due(intake, finding))
		return 0;
	store_remove(candidate);
	return shelve(intake, counts_at_once(intake, finding) ? SHELF_FINDINGS : SHELF_UNCONFIRMED,
		      finding, scenario, log, error);
}

int intake_take(struct intake *intake, const struct scenario *scenario, struct verdict *verdict,
		struct error *error)
{
	int err = 0;

	presence_recall(intake->known, intake->campaign->stack_key);
	for (size_t i = 0; !err && i < verdict->findings.count; i++)
		err = take(intake, scenario, &verdict->findings.at[i], verdict, error);
	return err;
}
