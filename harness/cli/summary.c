#include "cli/summary.h"

#include <inttypes.h>

#include "cli/result.h"
#include "host/campaign/figures.h"
#include "host/campaign/health.h"
#include "triage/store/catalog.h"

static void print_summary(FILE *out, const struct campaign *campaign,
			  const struct findings *findings)
{
	const struct campaign_settings *settings = &campaign->settings;
	auto_text text = { 0 };

	if (!settings->triage_only) {
		figures_line(campaign, &text);
		text_puts(&text, "\n");
	}
	result_count_bugs(findings, &text);
	text_printf(&text, " and %zu unconfirmed findings in %s",
		    store_count(settings->work, SHELF_UNCONFIRMED), settings->work);
	if (!settings->triage_only)
		text_printf(&text, "; seed %" PRIu64, settings->seed);
	print_plain(out, "\nsummary: %s\n", text.data);
}

int summarise_campaign(struct options *options, const struct campaign *campaign,
		       const char *failure)
{
	const struct catalog catalog = { options->work, &options->known };
	FILE *out = result_stream(options->json);
	auto_findings findings = catalog_bugs(&catalog, NULL);
	auto_text untested = { 0 };

	text_puts(&untested, failure);
	health_describe(campaign, &options->known, &untested);
	presence_recall(&options->known, campaign->stack_key);
	result_print_findings(out, &findings);
	result_print_oracles(campaign->oracles);
	result_print_fixed(out, &options->known);
	print_summary(out, campaign, &findings);
	if (untested.length)
		notice("%s", untested.data);
	if (options->json) {
		json_auto_t *json = result_json(&findings, text_str(&untested));

		result_add_oracles(json, campaign->oracles);
		result_add_fixed(json, &options->known);
		json_object_set_new(json, "stats", figures_json(campaign));
		result_print_json(json);
	}
	return (int)result_exit_code(&findings, text_str(&untested));
}
