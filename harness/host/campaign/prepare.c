#include "host/campaign/prepare.h"

#include <errno.h>
#include <unistd.h>

#include "base/process.h"
#include "host/campaign/capacity.h"
#include "host/campaign/damaged.h"
#include "host/campaign/launch.h"
#include "host/campaign/proof.h"
#include "host/campaign/remote.h"
#include "host/campaign/seeds.h"
#include "host/runner/provenance.h"
#include "host/runner/stack.h"
#include "triage/store/corpus.h"
#include "triage/store/coverage.h"

static int check_writable(const char *path, struct error *error)
{
	auto_free char *probe = path_draft(path);
	int err = file_write(probe, "\n", 1, error);

	unlink(probe);
	return err ? error_file(error, err, "write", path) : 0;
}

static int prepare_work(const char *work, struct error *error)
{
	static const char *const folders[] = { ".", CORPUS_DIR, SHELF_FINDINGS, SHELF_UNCONFIRMED,
					       COVERAGE_DIR };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		auto_free char *dir = path_join(work, folders[i]);
		auto_free char *file = path_join(dir, "a file");

		dir_remove_drafts(dir);
		if (dir_make(dir, error) || check_writable(file, error))
			return error_set(error, -EIO, "%s; or name another folder with --work",
					 error->text);
	}
	return 0;
}

static int check_programs(const struct campaign_settings *settings, struct error *error)
{
	if (settings->engine == ENGINE_AFL && !process_on_path(AFL_PROGRAM))
		return error_set(error, -ENOENT,
				 AFL_PROGRAM " is not in PATH; install it (Debian: afl++)");
	return remote_check(settings->remote, error);
}

/* So that a campaign that resumes does not sit out each of them again. */
static void recall_hangs(struct campaign *campaign)
{
	const struct catalog catalog = { campaign->settings.work,
					 &(struct known){ .bug_count = 0 } };
	auto_entries stored = catalog_list(&catalog, SHELF_FINDINGS, "", NULL);
	const struct findings findings = stored.findings;

	for (size_t i = 0; i < findings.count; i++) {
		int op = op_find(json_text(json_object_get(findings.at[i].facts, "at"), "op"));

		if (op >= 0 && streq(findings.at[i].kind, "hang"))
			campaign->hanging.has[op % MOST_OPS] = true;
	}
}

/* The same for the calls in which an accepted bug hangs. A new hang there is still confirmed. */
static void expect_known_hangs(struct campaign *campaign, struct known *known)
{
	struct finding hang = { 0 };

	presence_recall(known, campaign->stack_key);
	for (size_t op = 0; op < op_count(); op++) {
		SET_TEXT(hang.title, "hang in %s", op_at(op)->name);
		campaign->hanging.has[op % MOST_OPS] |= known_accepts_symptom(known, &hang);
	}
}

static void note_stack(struct campaign *campaign, struct machine *machine)
{
	json_auto_t *setup = guest_setup_json(&machine->guest);

	json_dumpb(setup, campaign->setup, sizeof(campaign->setup) - 1, 0);
	campaign->stack_key = machine_stack(machine).stack.key;
}

int campaign_prepare(struct campaign *campaign, struct error *error)
{
	struct campaign_settings *settings = &campaign->settings;
	struct guest_options options = campaign_guest_options(settings);
	auto_machine machine = { 0 };
	auto_known known = { 0 };
	int err = check_programs(settings, error) ?: prepare_work(settings->work, error);

	campaign->oracles = oracles_without_guest();
	if (!err && check_writable(settings->metrics, error))
		err = -EINVAL;
	err = err ?: known_load(setting_or_null(settings->known), &known, error);
	err = err ?: machine_prepare(&machine, &options, error);
	if (err)
		return err;
	recall_hangs(campaign);
	campaign->stats.corpus = store_count(settings->work, CORPUS_DIR);
	if (options.native && settings->vms > 1)
		return error_set(error, -EINVAL, "--native has one kernel, and so takes no --vms");
	if (options.native)
		settings->vms = 1;
	else if (!settings->vms)
		settings->vms =
			MIN(capacity_guests(capacity_read(""), machine.guest.plan.memory_mib),
			    MOST_WORKERS);
	err = proofs_run_quick(&machine, error);
	campaign->oracles = machine.oracles;
	note_stack(campaign, &machine);
	expect_known_hangs(campaign, &known);
	return err									 ?:
		       (settings->is_check ? 0 : seeds_check(campaign, &machine, error)) ?:
		       damaged_recover(campaign, &known, &machine, error);
}
