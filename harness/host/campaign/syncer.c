#include "host/campaign/syncer.h"

#include <poll.h>

#include "host/campaign/remote.h"

int syncer_run(struct campaign *campaign, int lifeline, struct error *error)
{
	const struct campaign_settings *settings = &campaign->settings;
	bool was_down = false, is_last = false, has_checked = false;
	auto_names noted = { 0 };

	while (*settings->remote) {
		struct exchange exchange = { 0 };
		bool is_down =
			remote_merge(settings->work, settings->remote, &noted, &exchange, error);

		campaign->stats.corpus += exchange.received.inputs;
		if (!is_down)
			campaign->stats.last_merge = clock_now();
		if (is_down && is_last)
			notice("the last merge failed, and 'rxefuzz sync' makes up for it: %s",
			       error->text);
		else if (is_down && !was_down)
			notice("merging is put off, and the fuzzing goes on: %s", error->text);
		else if (was_down && !is_down)
			notice("merging works again");
		/* Another shard may have overwritten a finding just sent, so merge once more. */
		if (is_last && (is_down || !exchange.sent.findings || has_checked))
			break;
		has_checked = is_last;
		was_down = is_down;
		is_last = !deadline_wait_fd(lifeline, POLLIN, deadline_in(settings->sync_every));
	}
	return 0;
}
