/* What a worker runs next: the corpus, a step of a walk, a mutation, or something new. */
#pragma once

#include "host/generate/avoid.h"
#include "host/generate/generate.h"
#include "host/generate/walk.h"
#include "host/state/campaign.h"
#include "triage/judge/runner.h"
#include "triage/store/corpus.h"

struct chooser {
	const struct campaign *campaign;
	struct corpus corpus;
	struct generator generator;
	struct site_map *sites;
	struct avoidance *avoidance;
	struct walks *walks;
	/* Whether the input that is being run is a step of one. */
	bool walking;
	micros spent, spent_on_costly, spent_on_walks, next_rescan;
};

/* @number is the worker's, and @capabilities its guest's. */
void chooser_open(struct chooser *chooser, const struct campaign *campaign, unsigned int number,
		  uint32_t capabilities);
/* As worker_mutate() and worker_cross(). */
size_t chooser_mutate(struct chooser *chooser, uint8_t *data, size_t length, size_t room);
size_t chooser_cross(struct chooser *chooser, uint8_t *data, size_t length, size_t room,
		     const uint8_t *other, size_t other_length);
/* After each input, so that the time is shared out. */
void chooser_note_cost(struct chooser *chooser, const struct scenario *scenario,
		       const struct verdict *verdict, micros cost);
/* False unless an engine's bytes are a scenario with calls in it. */
bool input_read(const uint8_t *data, size_t length, struct scenario *scenario);
