/* What a worker runs next: the corpus, a step of a walk, a mutation, or something new. */
#pragma once

#include "host/generate/avoid.h"
#include "host/generate/budget.h"
#include "host/generate/generate.h"
#include "host/generate/novelty.h"
#include "host/generate/pairs.h"
#include "host/generate/shares.h"
#include "host/generate/steer.h"
#include "host/generate/survey.h"
#include "host/generate/walk.h"
#include "host/state/campaign.h"
#include "triage/judge/runner.h"
#include "triage/store/corpus.h"

struct chooser {
	struct campaign *campaign;
	struct corpus corpus;
	struct generator generator;
	struct site_map *sites;
	struct avoidance *avoidance;
	struct function_names names;
	struct walks *walks;
	struct novelty *novelty;
	/* NULL without --races. Its steps then take the place of the walks. */
	struct pairs *pairs;
	struct surveys surveys;
	/* How many inputs have been drawn for a survey or a random race. */
	size_t drawn;
	struct budget budget;
	/* NULL unless the campaign checks a change. */
	struct steering *steering;
	/* The last input without what gave its finding, in case that hid something. It runs next.
	 */
	struct scenario follow_up;
	/* Of the input that is being run. A pair counts as a step of a walk. */
	enum input_source source;
	struct shares shares;
	micros spent, spent_on_costly, spent_on_walks, next_rescan;
	/* How long the last new guest took to start. Each bug of the kernel costs one. */
	micros restart_cost;
};

/* @number is the worker's. Its @guest must have been started. */
void chooser_open(struct chooser *chooser, struct campaign *campaign, unsigned int number,
		  const struct guest *guest, const struct known *known);
/* For a chooser that neither forces orders nor steers. */
void chooser_close(struct chooser *chooser);
/* Gives an input that owes nothing to the engine. False when it is the engine's turn. */
bool chooser_next_own(struct chooser *chooser, struct scenario *scenario);
/* As worker_mutate() and worker_cross(). */
size_t chooser_mutate(struct chooser *chooser, uint8_t *data, size_t length, size_t room);
size_t chooser_cross(struct chooser *chooser, uint8_t *data, size_t length, size_t room,
		     const uint8_t *other, size_t other_length);
/* Adds an input to the corpus. Returns what corpus_add() does. */
int chooser_store(struct chooser *chooser, const struct scenario *scenario, struct error *error);
/* Whether the run of @scenario should count its scheduling points. */
bool chooser_counts_stops(const struct chooser *chooser, const struct scenario *scenario);
/* After a clean run: notes the faults and orders that it leaves to be tried. */
void chooser_offer(struct chooser *chooser, const struct scenario *scenario,
		   const struct report *report);
/* After a run with a finding: has a part of it that may be harmless run next. False if none is
 * left. */
bool chooser_follow_up(struct chooser *chooser, const struct scenario *scenario,
		       const struct report *report);
/* After each input, so that the time is shared out. Returns whether it met a known bug. */
bool chooser_note_cost(struct chooser *chooser, const struct scenario *scenario,
		       const struct verdict *verdict, micros cost);
/* Whether a campaign with these choices would run the scenario. */
bool input_is_in_focus(const struct generator *generator, const struct scenario *scenario);
/* Whether its run was mostly one wait, which its offspring would only repeat. */
bool input_has_waited(const struct scenario *scenario, const struct report *report);
/* Leaves the input as it was if the new one does not fit. Returns its length. */
size_t input_write(const struct scenario *scenario, uint8_t *data, size_t length, size_t room);
/* False unless an engine's bytes are a scenario with calls in it. */
bool input_read(const uint8_t *data, size_t length, struct scenario *scenario);
