#include "host/campaign/health.h"

#include <inttypes.h>

#include "host/campaign/damaged.h"
#include "triage/store/backlog.h"

/* Most of such inputs connect, so this many cannot all fail by chance. */
#define FEWEST_ATTEMPTS 30

size_t health_count_untried(const struct campaign *campaign, const struct known *known)
{
	json_auto_t *setup = json_loads(campaign->setup, 0, NULL);

	return backlog_count_untried(&(struct catalog){ campaign->settings.work, known }, setup);
}

void health_describe(const struct campaign *campaign, const struct known *known, struct text *out)
{
	const struct catalog catalog = { campaign->settings.work, known };
	const struct campaign_stats *stats = &campaign->stats;
	auto_names unread = { 0 }, lost = damaged_list_lost(catalog.work);
	auto_entries stored = catalog_list(&catalog, SHELF_FINDINGS, "", &unread);
	size_t untried = health_count_untried(campaign, known);

	if (!stats->iterations && !campaign->settings.triage_only && !out->length)
		text_puts(out, "no iteration was run");
	if (*campaign->bad_seed.text)
		text_puts(text_another(out), campaign->bad_seed.text);
	if (!stats->connected && stats->meant_to_connect >= FEWEST_ATTEMPTS)
		text_printf(text_another(out),
			    "no connection was made, though %" PRIu64 " inputs tried",
			    stats->meant_to_connect);
	if (untried)
		text_printf(text_another(out),
			    "%zu candidate%s never tried, which 'rxefuzz triage' makes up for",
			    untried, untried == 1 ? " was" : "s were");
	for (size_t i = 0; i < unread.count; i++)
		text_printf(text_another(out), "a finding cannot be read: %s", unread.at[i]);
	for (size_t i = 0; i < lost.count; i++)
		text_printf(
			text_another(out),
			"the damaged finding %s has not been found again; remove it to give it up",
			lost.at[i]);
}
