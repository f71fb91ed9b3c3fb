#include "host/campaign/coverage.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "base/hash.h"
#include "base/version.h"
#include "host/campaign/sensor.h"
#include "host/symbols/tally.h"
#include "triage/store/coverage.h"
#include "triage/store/store.h"

#define SAVE_EVERY SECONDS(300)

/* Marks the points that an earlier campaign reached, and returns how many they are. */
static size_t load_reached(const json_t *earlier, const struct code_map *map, bool *reached)
{
	size_t i, count = 0;
	json_t *offset;

	json_array_foreach(json_object_get(earlier, "offsets"), i, offset) {
		ssize_t point = code_map_point(map, (uint32_t)json_integer_value(offset));

		if (point >= 0 && !reached[point]) {
			reached[point] = true;
			count++;
		}
	}
	return count;
}

static int save_unit(const struct campaign *campaign, const struct image *image, size_t unit,
		     const char *path, struct error *error)
{
	auto_code_map map = code_map_read(image, unit);
	auto_free char *build =
		xasprintf("%016" PRIx64, XXH64(text_str(&map.file), map.file.length, 0));
	auto_free bool *reached = xcalloc(map.point_count, sizeof(*reached));
	json_auto_t *earlier = NULL, *offsets = json_array();

	/* A later release's file is left alone. */
	if (store_read_json(path, &earlier, error) == -EPROTO)
		return 0;

	size_t before = streq(json_text(earlier, "build"), build) ?
				load_reached(earlier, &map, reached) :
				0;

	for (size_t i = 0; i < map.point_count; i++) {
		reached[i] |= campaign_has_reached(campaign, place_in(unit, map.points[i].offset));
		if (reached[i])
			json_array_append_new(offsets, json_integer(map.points[i].offset));
	}
	if (json_array_size(offsets) == before)
		return 0;

	json_auto_t *json = json_pack("{s:i, s:s, s:s, s:O}", "format", JSON_FORMAT, "unit",
				      unit_name(image, unit), "build", build, "offsets", offsets);

	json_object_update_new(json, code_tally(&map, reached));
	json_object_set_new(json, "texts", code_texts(image, json));
	json_object_set_new(json, "not_compiled", code_not_compiled(image, unit));

	auto_free char *text = json_dumps(json, JSON_COMPACT);

	return file_write(path, text, strlen(text), error);
}

static int save(const struct campaign *campaign, const struct image *image, struct error *error)
{
	auto_free char *dir = xasprintf("%s/" COVERAGE_DIR, campaign->settings.work);
	int err = dir_make(dir, error);

	for (size_t unit = 0; !err && unit < UNIT_COUNT; unit++) {
		const char *name = unit_name(image, unit);
		auto_free char *path = name ? xasprintf("%s/%s.json", dir, name) : NULL;

		err = path ? save_unit(campaign, image, unit, path, error) : 0;
	}
	return err;
}

int coverage_recorder_run(struct campaign *campaign, int lifeline, struct error *error)
{
	struct guest_options options = campaign_guest_options(&campaign->settings);
	AUTO(image_free) struct image image = { 0 };

	if (options.native)
		return 0;

	int err = image_plan(&image, options.kernel, options.rdma_core, NULL, error);
	micros saved = 0;

	for (bool is_last = false; !err && !is_last;) {
		is_last = !deadline_wait_fd(lifeline, POLLIN, deadline_in(SAVE_EVERY));
		if (!is_last && campaign->stats.last_new_code < saved)
			continue;
		saved = clock_now();
		err = save(campaign, &image, error);
	}
	return err;
}

int coverage_add_inputs(const char *work, struct machine *machine, const struct scenario *inputs,
			size_t count, struct error *error)
{
	struct campaign_settings settings = { 0 };
	struct campaign *campaign = NULL;
	auto_verdict verdict = { 0 };
	struct sensor sensor;

	SET_TEXT(settings.work, "%s", work);

	auto_close int fd = campaign_create(&settings, &campaign, error);
	int err = MIN(fd, 0);

	if (err)
		return err;
	guest_stop(&machine->guest);
	sensor_open(&sensor, campaign, machine);
	for (size_t i = 0; !err && i < count; i++) {
		sensor.next_tracing = 0;
		err = sensor_arm(&sensor, error) ?:
			      machine->runner.run(&machine->runner, &inputs[i], RUN_QUICK, &verdict,
						  error);
	}
	machine->listener = NULL;
	sensor_close(&sensor);
	return err ?: save(campaign, &machine->guest.image, error);
}
