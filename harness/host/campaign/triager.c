#include "host/campaign/triager.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "host/runner/provenance.h"
#include "triage/judge/known.h"
#include "triage/pipeline/steps.h"

#define TICK MILLISECONDS(500)
/* While the fuzzing goes on, triage earns this share of the time, and can save up a burst. */
#define SHARE_PERCENT 33
#define BURST SECONDS(60)
/* For one finding, in one campaign. */
#define LONGEST_MINIMIZING(is_slow) SECONDS((is_slow) ? 1200 : 240)
#define SHORTEST_GRACE SECONDS(30)

struct triager {
	/* First, so that a pointer to it is one to the triager. */
	struct bench bench;
	struct campaign *campaign;
	struct backlog backlog;
	int workers;
	/* The working time that it may still spend, as of `counted`. */
	micros credit, counted;
	micros worked_on_step, next_look;
};

micros triager_grace(const struct campaign_settings *settings)
{
	if (!settings->time || settings->until_finding)
		return LONGEST_GRACE;
	return MIN(MAX(settings->time * 3 / 4, SHORTEST_GRACE), LONGEST_GRACE);
}

static void count_time(struct triager *triager, bool was_working)
{
	micros span = clock_now() - triager->counted, work = was_working ? span : 0;

	triager->counted += span;
	triager->worked_on_step += work;
	triager->credit = MIN(triager->credit + span * SHARE_PERCENT / 100 - work, BURST);
	/* No candidate is to wait for a minimizing that has run out of time itself. */
	triager->backlog.confirms_first = triager->credit < 0;
}

/* Waits a tick for the workers to end. True if they have. */
static bool rest(struct triager *triager)
{
	bool ended = !deadline_wait_fd(triager->workers, POLLIN, deadline_in(TICK));

	count_time(triager, false);
	return ended;
}

static bool must_rest(const struct triager *triager)
{
	return triager->credit < 0 && !triager->campaign->stop;
}

static bool has_sooner_chore(struct triager *triager, const struct chore *chore)
{
	if (!deadline_passed(triager->next_look))
		return false;

	auto_chore next = backlog_next(&triager->backlog, NULL);

	triager->next_look = deadline_in(2 * TICK);
	return next.finding && backlog_turn(&triager->backlog, next.finding) <
				       backlog_turn(&triager->backlog, chore->finding);
}

static enum pace ask(struct bench *bench, const struct chore *chore)
{
	struct triager *triager = (struct triager *)bench;
	const struct campaign *campaign = triager->campaign;
	micros ended = campaign->stats.ended;

	count_time(triager, true);
	/* The last part of the grace is for the export. */
	if (triager->worked_on_step > LONGEST_MINIMIZING(finding_is_slow(chore->finding)) ||
	    (ended && deadline_passed(ended + triager_grace(&campaign->settings) * 2 / 3)))
		return PACE_SETTLE;
	while (!has_sooner_chore(triager, chore)) {
		if (!must_rest(triager))
			return PACE_GO_ON;
		rest(triager);
	}
	return PACE_YIELD;
}

static bool is_replaced(int opened, const char *path)
{
	struct stat then, now;

	return fstat(opened, &then) || stat(path, &now) || then.st_ino != now.st_ino;
}

static int take_on(struct triager *triager, const struct chore *chore, struct error *error)
{
	auto_close int lock = open(chore->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct machine *machine = &triager->bench.machine;
	bool is_export = finding_next_step(chore->finding) == TRIAGE_EXPORT;
	int err = machine_start(machine, error);

	if (err || lock < 0)
		return err;
	/* Only a running guest tells which kernel it has. */
	if (!triager->backlog.setup) {
		triager->backlog.setup = guest_setup_json(&machine->guest);
		return 0;
	}
	/* Another campaign that shares the folder is at it. */
	if (flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		names_add(&triager->backlog.passed, chore->dir);
		return 0;
	}
	/* A merge has brought a better one meanwhile. */
	if (is_replaced(lock, chore->dir))
		return 0;
	triager->worked_on_step = 0;
	err = bench_work(&triager->bench, chore, error);
	/* If its minimizing was cut short, the rest is for the next campaign. */
	if (is_export)
		names_add(&triager->backlog.passed, chore->dir);
	return err;
}

static int work_off(struct triager *triager, struct error *error)
{
	for (bool workers_ended = triager->workers == NO_WORKERS;;) {
		auto_chore chore = backlog_next(&triager->backlog, NULL);

		if (chore.finding && triager->campaign->settings.confirm_only &&
		    finding_next_step(chore.finding) != TRIAGE_CONFIRM) {
			names_add(&triager->backlog.passed, chore.dir);
			continue;
		}
		/* Confirming never waits: the user is to hear of a finding at once. */
		if (chore.finding &&
		    (finding_next_step(chore.finding) == TRIAGE_CONFIRM || !must_rest(triager))) {
			int err = take_on(triager, &chore, error);

			if (err)
				return err;
			count_time(triager, true);
		} else if (workers_ended) {
			return 0;
		} else {
			guest_stop(&triager->bench.machine.guest);
			workers_ended = rest(triager);
		}
	}
}

int triager_run(struct campaign *campaign, int workers, struct error *error)
{
	const struct campaign_settings *settings = &campaign->settings;
	struct guest_options options = campaign_guest_options(settings);
	auto_names known = { 0 };
	struct triager triager = {
		.bench = { .work = settings->work, .ask = ask },
		.campaign = campaign,
		.backlog = { .work = settings->work, .known = &known },
		.workers = workers,
		.credit = BURST,
		.counted = clock_now(),
	};
	int err = known_load(setting_or_null(settings->known), &known, error);

	err = err ?: machine_prepare(&triager.bench.machine, &options, error);
	err = err ?: work_off(&triager, error);
	machine_free(&triager.bench.machine);
	names_free(&triager.backlog.passed);
	json_decref(triager.backlog.setup);
	return err;
}
