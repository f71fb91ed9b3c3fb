#include "host/state/campaign.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct campaign *campaign_map(int fd)
{
	struct campaign *campaign =
		mmap(NULL, sizeof(*campaign), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return campaign == MAP_FAILED ? NULL : campaign;
}

int campaign_create(const struct campaign_settings *settings, struct campaign **campaign,
		    struct error *error)
{
	auto_close int fd = memfd_create("campaign", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, sizeof(**campaign)) || !(*campaign = campaign_map(fd)))
		return error_file(error, -errno, "share", "the campaign's state");
	(*campaign)->settings = *settings;
	return take_fd(&fd);
}

struct guest_options campaign_guest_options(const struct campaign_settings *settings)
{
	struct guest_options options = settings->guest;

	options.kernel = setting_or_null(settings->kernel);
	options.rdma_core = setting_or_null(settings->rdma_core);
	return options;
}

double campaign_seconds(const struct campaign *campaign)
{
	micros started = campaign->stats.started, end = campaign->stats.ended ?: clock_now();

	return started && end > started ? (double)(end - started) / SECONDS(1) : 0;
}

void campaign_fail(struct campaign *campaign, const struct error *error)
{
	if (!*campaign->failure.text)
		campaign->failure = *error;
	campaign->stop = true;
}

static int compare_with_target(const void *place, const void *target)
{
	return (int)*(const uint32_t *)place - (int)target_place(*(const uint32_t *)target);
}

enum nearness campaign_nearness(const struct campaign *campaign, uint32_t place)
{
	const uint32_t *target = bsearch(&place, campaign->targets, campaign->target_count,
					 sizeof(*target), compare_with_target);

	return target ? target_nearness(*target) : NEAR_NOTHING;
}
