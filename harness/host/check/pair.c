#include "host/check/pair.h"

#include "base/file.h"
#include "host/runner/provenance.h"
#include "triage/store/store.h"

static void on_place_reached(struct place_listener *listener, uint32_t place)
{
	campaign_note_reached(((struct pair *)listener)->campaign, place);
}

int pair_prepare(struct pair *pair, struct campaign *campaign, struct error *error)
{
	const struct campaign_settings *settings = &campaign->settings;
	struct guest_options patched = campaign_guest_options(settings), base = patched;

	base.kernel = setting_or_null(settings->base_kernel);
	base.rdma_core = setting_or_null(settings->base_rdma_core);
	*pair = (struct pair){ .listener = { on_place_reached }, .campaign = campaign };

	int err = known_load(setting_or_null(settings->known), &pair->known, error) ?:
			  machine_prepare(&pair->base, &base, error)		    ?:
			  machine_prepare(&pair->patched, &patched, error);

	pair->patched.listener = &pair->listener;
	return err;
}

void comparison_record(const struct comparison *comparison, const char *change)
{
	json_t *facts = comparison->finding->facts;

	json_object_set_new(facts, "change", json_string(change));
	json_object_set_new(facts, "other_side_runs", json_integer(comparison->other_runs.runs));
}

int pair_store_fixed(struct pair *pair, const struct comparison *comparison, struct error *error)
{
	const struct catalog catalog = { pair->campaign->settings.work, &pair->known };
	auto_free char *dir = catalog_place(&catalog, SHELF_FIXED, comparison->finding, NULL);

	comparison_record(comparison, CHANGE_FIXED);
	if (!dir_exists(dir))
		notice(CHANGE_FIXED " %s  %s", comparison->finding->id, comparison->finding->title);
	return provenance_store_finding(&pair->base.guest, &catalog, SHELF_FIXED,
					comparison->finding, comparison->scenario,
					text_str(&comparison->own_runs.log), error);
}

void pair_free(struct pair *pair)
{
	machine_free(&pair->base);
	machine_free(&pair->patched);
	known_free(&pair->known);
}
