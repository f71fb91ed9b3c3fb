/* Has a worker's guests watch the code that is yet to be reached, and makes features of that. */
#pragma once

#include "host/runner/machine.h"
#include "host/state/campaign.h"

struct sensor {
	/* First, so that a pointer to it is one to the sensor. */
	struct place_listener listener;
	struct campaign *campaign;
	struct machine *machine;
	/* In order, so the kernel's come first. Each is PLACE_WANTED until it is reached. */
	uint32_t *places;
	size_t count, kernel_count;
	/* The features of the places that the latest input was first to reach. */
	uint32_t *fresh;
	size_t fresh_count;
	/* The generations of the guests that watch the libraries and the kernel. */
	uint64_t watches_libraries, watches_kernel;
	micros next_tracing;
};

/* @machine has been started. */
void sensor_open(struct sensor *sensor, struct campaign *campaign, struct machine *machine);
/* Before each input. Starts a guest if there is none. */
int sensor_arm(struct sensor *sensor, struct error *error);
/* After it: sets those of FEATURE_COUNT counters that stand for newly reached places. */
void sensor_count(const struct sensor *sensor, uint8_t *counters);
void sensor_close(struct sensor *sensor);
