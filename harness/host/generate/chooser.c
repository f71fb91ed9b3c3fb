#include "host/generate/chooser.h"

#include "host/generate/mutate.h"
#include "host/generate/race.h"
#include "host/generate/untried.h"
#include "scenario/parse.h"
#include "scenario/print.h"
#include "triage/bugs/identify.h"

/* The share of the time that inputs needing a process of their own may take. */
#define COSTLY_PERCENT 25
/* An iteration that takes this long is avoided like one with a finding. */
#define SLOW_ITERATION SECONDS(3)
/* So is one that could be quick, but waits for a timer of the kernel. */
#define LONG_WAIT MILLISECONDS(300)
#define MOST_DRAWS 32
/* Drawing an input costs far less than running it, so the most novel of this many is run. */
#define CANDIDATES 4
#define SURVEYED_RECIPES 40
/* The other inputs are given a combination that has run least. */
#define UNTRIED_PERCENT 60
/* Of the new inputs, so that every order of calls also meets the kernel's work still queued. */
#define HELD_PERCENT 25
/* With --races: of all inputs, and of the others. A worker begins with surveys alone. */
#define PAIR_PERCENT 88
#define SURVEY_PERCENT 40
#define FIRST_SURVEYS 100
#define RESCAN_EVERY SECONDS(20)

void chooser_open(struct chooser *chooser, struct campaign *campaign, unsigned int number,
		  const struct guest *guest, const struct known *known)
{
	uint32_t capabilities = guest->hello.capabilities;
	const struct campaign_settings *settings = &campaign->settings;

	*chooser = (struct chooser){ .campaign = campaign, .source = SOURCE_OTHER };
	corpus_open(&chooser->corpus, settings->work, !settings->empty_corpus);
	chooser->sites = site_map_new();
	chooser->avoidance = avoidance_new();
	chooser->names.image = &guest->image;
	chooser->walks = walks_new(campaign->walk_tries, &chooser->names);
	chooser->novelty = &campaign->novelty;
	if (settings->races && !settings->no_faults && !settings->unguided)
		chooser->pairs = pairs_new(campaign->order_tries, &guest->image);
	budget_open(&chooser->budget, known);
	if (settings->is_check) {
		corpus_queue(&chooser->corpus, settings->users_work, CORPUS_DIR);
		chooser->steering =
			steering_new(campaign, number, &chooser->budget, chooser->avoidance);
	}
	chooser->generator = (struct generator){
		.rng = { .seed = hash_number(settings->seed,
					     (uint64_t)settings->shard << 32 | number) },
		.focus = setting_or_null(settings->focus),
		.without = setting_or_null(settings->without),
		.capabilities = capabilities,
		.no_faults = settings->no_faults,
		.sites = settings->unguided ? NULL : chooser->sites,
	};
}

void chooser_close(struct chooser *chooser)
{
	corpus_close(&chooser->corpus);
	site_map_free(chooser->sites);
	avoidance_free(chooser->avoidance);
	walks_free(chooser->walks);
	function_names_free(&chooser->names);
	budget_free(&chooser->budget);
	scenario_free(&chooser->follow_up);
}

bool input_read(const uint8_t *data, size_t length, struct scenario *scenario)
{
	struct error ignored;

	return !scenario_parse("input", (const char *)data, length, scenario, &ignored) &&
	       scenario->count;
}

size_t input_write(const struct scenario *scenario, uint8_t *data, size_t length, size_t room)
{
	auto_text text = { 0 };

	scenario_print(scenario, &text);
	if (!text.length || text.length > room)
		return length;
	memcpy(data, text.data, text.length);
	return text.length;
}

bool input_is_in_focus(const struct generator *generator, const struct scenario *scenario)
{
	bool any = false;

	for (size_t i = 0; i < scenario->count; i++) {
		const struct op *op = call_op(&scenario->calls[i]);
		bool listed = family_is_listed(op->family, generator->focus);

		if (!listed && (op->flags & (OP_DISTURBS | OP_REVOKES)))
			return false;
		any |= listed && !(op->flags & OP_LEADS);
	}
	return any;
}

static uint64_t hash_of_file(const char *path)
{
	return hash_string(0, basename(path));
}

int chooser_store(struct chooser *chooser, const struct scenario *scenario, struct error *error)
{
	auto_text text = { 0 };

	scenario_print(scenario, &text);

	auto_free char *name = corpus_name(text.data, text.length);
	uint64_t hash = hash_of_file(name);

	chooser->campaign->stored[hash % STORED_SLOTS] = hash;
	return corpus_add(&chooser->corpus, text.data, text.length, error);
}

/* The worker that stored an input mutates it. Only steering and pairs learn from a second run. */
static void queue_foreign_inputs(struct chooser *chooser)
{
	struct names *pending = &chooser->corpus.pending;
	size_t kept = pending->count;

	corpus_rescan(&chooser->corpus);
	for (size_t i = kept; i < pending->count; i++) {
		uint64_t hash = hash_of_file(pending->at[i]);

		if (chooser->steering || chooser->pairs ||
		    chooser->campaign->stored[hash % STORED_SLOTS] != hash)
			pending->at[kept++] = pending->at[i];
		else
			free(pending->at[i]);
	}
	pending->count = kept;
}

static bool take_from_corpus(struct chooser *chooser, struct scenario *scenario)
{
	if (deadline_passed(chooser->next_rescan)) {
		queue_foreign_inputs(chooser);
		chooser->next_rescan = deadline_in(RESCAN_EVERY);
	}
	for (; corpus_next(&chooser->corpus, scenario); scenario_free(scenario)) {
		scenario_tame(&chooser->generator, scenario);
		/* Once the search has begun, such an input is an order that another worker tried.
		 */
		if (chooser->drawn && scenario_has_faults(scenario))
			continue;
		if (input_is_in_focus(&chooser->generator, scenario))
			return true;
	}
	return false;
}

/* A mutant of @parent, or a new input if that is NULL. */
static struct scenario draw_input(struct generator *generator, const struct scenario *parent)
{
	struct scenario scenario = parent ? scenario_copy(parent) : scenario_generate(generator);

	if (parent)
		scenario_mutate(generator, &scenario);
	else if (rng_percent(&generator->rng, HELD_PERCENT))
		scenario_hold_kernel_work(generator, &scenario, 1);
	return scenario;
}

static struct scenario most_novel_input(struct chooser *chooser, const struct scenario *parent,
					bool is_survey)
{
	struct scenario best = { 0 };
	double most = -1;

	for (int drawn = 0; drawn < (is_survey ? SURVEYED_RECIPES : CANDIDATES); drawn++) {
		struct scenario other = is_survey ?
						scenario_from_recipe(&chooser->generator, true) :
						draw_input(&chooser->generator, parent);
		double novelty = novelty_of(chooser->novelty, &other);

		scenario_free(novelty > most ? &best : &other);
		if (novelty > most) {
			best = other;
			most = novelty;
		}
	}
	return best;
}

static struct scenario draw_novel_input(struct chooser *chooser, const struct scenario *parent)
{
	const struct campaign_settings *settings = &chooser->campaign->settings;
	struct generator *generator = &chooser->generator;

	if (settings->unguided || settings->races)
		return draw_input(generator, parent);
	/* The turns of costly inputs are few, so they go mostly to recipes that have hardly run. */
	if (!parent && rng_percent(&generator->rng, generator->warm_only ? 5 : 60))
		return most_novel_input(chooser, NULL, true);
	if (!rng_percent(&generator->rng, UNTRIED_PERCENT))
		return most_novel_input(chooser, parent, false);
	if (!parent)
		return scenario_from_untried(generator, chooser->novelty);

	struct scenario scenario = scenario_copy(parent);

	scenario_add_untried(generator, chooser->novelty, &scenario);
	return scenario;
}

/* Returns false if another input should be drawn instead. */
static bool make_fit(const struct chooser *chooser, struct scenario *scenario)
{
	budget_defuse(&chooser->budget, scenario);
	return scenario->count && !avoidance_bans(chooser->avoidance, scenario, clock_now());
}

static bool take_step(struct chooser *chooser, struct scenario *scenario)
{
	if (!chooser->pairs)
		return shares_next(&chooser->shares, true) == SOURCE_WALK &&
		       walks_next(chooser->walks, scenario);
	if (chooser->drawn < FIRST_SURVEYS || !rng_percent(&chooser->generator.rng, PAIR_PERCENT) ||
	    !pairs_next(chooser->pairs, &chooser->generator.rng, scenario))
		return false;
	scenario_tame(&chooser->generator, scenario);
	return true;
}

static void race_or_survey(struct chooser *chooser, struct scenario *scenario)
{
	struct generator *generator = &chooser->generator;

	if (chooser->pairs &&
	    (chooser->drawn++ < FIRST_SURVEYS || rng_percent(&generator->rng, SURVEY_PERCENT)))
		surveys_next(&chooser->surveys, generator, scenario);
	else
		generate_race(generator, scenario);
	scenario_tame(generator, scenario);
}

static struct scenario draw_fit_input(struct chooser *chooser, const struct scenario *parent)
{
	struct scenario scenario = { 0 };

	for (int draws = 0; draws < MOST_DRAWS; draws++) {
		scenario_free(&scenario);
		scenario = draw_novel_input(chooser, parent);
		if (chooser->campaign->settings.races)
			race_or_survey(chooser, &scenario);
		if (make_fit(chooser, &scenario))
			break;
	}
	return scenario;
}

bool chooser_next_own(struct chooser *chooser, struct scenario *scenario)
{
	*scenario = chooser->follow_up;
	chooser->follow_up = (struct scenario){ 0 };
	chooser->source = SOURCE_OTHER;
	if (scenario->count ||
	    (chooser->steering &&
	     steering_next(chooser->steering, &chooser->generator, scenario)) ||
	    take_from_corpus(chooser, scenario))
		return true;
	if (take_step(chooser, scenario)) {
		chooser->source = SOURCE_WALK;
		budget_defuse(&chooser->budget, scenario);
		return true;
	}
	if (chooser->campaign->settings.unguided ||
	    shares_next(&chooser->shares, false) == SOURCE_ENGINE)
		return false;
	chooser->source = SOURCE_NEW;
	*scenario = draw_fit_input(chooser, NULL);
	return true;
}

size_t chooser_mutate(struct chooser *chooser, uint8_t *data, size_t length, size_t room)
{
	auto_scenario parent = { 0 };
	bool has_parent =
		!chooser->campaign->settings.unguided && input_read(data, length, &parent);
	auto_scenario scenario = draw_fit_input(chooser, has_parent ? &parent : NULL);

	chooser->source = SOURCE_ENGINE;
	return input_write(&scenario, data, length, room);
}

size_t chooser_cross(struct chooser *chooser, uint8_t *data, size_t length, size_t room,
		     const uint8_t *other, size_t other_length)
{
	auto_scenario first = { 0 }, second = { 0 };

	/* Engines cross far more often than it pays for inputs this long. */
	if (chooser->campaign->settings.unguided || !rng_percent(&chooser->generator.rng, 10) ||
	    !input_read(data, length, &first) || !input_read(other, other_length, &second))
		return chooser_mutate(chooser, data, length, room);
	scenario_cross(&chooser->generator, &first, &second);
	if (!make_fit(chooser, &first))
		return chooser_mutate(chooser, data, length, room);
	chooser->source = SOURCE_ENGINE;
	return input_write(&first, data, length, room);
}

bool chooser_follow_up(struct chooser *chooser, const struct scenario *scenario,
		       const struct report *report)
{
	struct scenario *part = &chooser->follow_up;

	if (part->count)
		return true;
	*part = scenario_copy(scenario);
	if (report->head.fired_count) {
		const struct fired_fault *last = &report->fired[report->head.fired_count - 1];

		call_remove_fault(&part->calls[last->point.call], last->fault);
	} else {
		part->count = report->head.at_call == NO_CALL ? part->count / 2 :
								(size_t)report->head.at_call;
	}
	if (!part->count)
		scenario_free(part);
	return part->count;
}

bool chooser_counts_stops(const struct chooser *chooser, const struct scenario *scenario)
{
	return chooser->pairs && !scenario_has_faults(scenario);
}

void chooser_offer(struct chooser *chooser, const struct scenario *scenario,
		   const struct report *report)
{
	if (chooser->pairs)
		pairs_offer(chooser->pairs, &chooser->generator.rng, scenario, report);
	else if (!chooser->generator.no_faults)
		walks_offer(chooser->walks, scenario, report);
}

bool input_has_waited(const struct scenario *scenario, const struct report *report)
{
	return report->head.waited > LONG_WAIT && report->head.slow_call != NO_CALL &&
	       scenario_can_run_warm(scenario);
}

/* Bans are only guesses, so a known bug gets them only if the budget cannot keep it in check. */
static bool is_avoided_exactly(const struct chooser *chooser, const struct scenario *scenario)
{
	auto_scenario defused = scenario_copy(scenario);

	return !budget_is_spent(&chooser->budget) || budget_defuse(&chooser->budget, &defused);
}

bool chooser_note_cost(struct chooser *chooser, const struct scenario *scenario,
		       const struct verdict *verdict, micros cost)
{
	bool met_known = budget_charge(&chooser->budget, scenario, verdict, cost);
	bool is_avoided = met_known && is_avoided_exactly(chooser, scenario);
	micros with_restart = cost + (verdict_blames_kernel(verdict) ? chooser->restart_cost : 0);

	novelty_note(chooser->novelty, scenario, verdict->report);
	walks_note_fired(chooser->walks, scenario, verdict->report, verdict->findings.count);
	scenario_free(&chooser->follow_up);
	if (met_known &&
	    !bugs_defuse(chooser->budget.known, scenario, verdict, &chooser->follow_up))
		scenario_free(&chooser->follow_up);
	if (!verdict->findings.count && input_has_waited(scenario, verdict->report))
		avoidance_note_wait(chooser->avoidance, scenario,
				    (size_t)verdict->report->head.slow_call, cost, clock_now());
	else if (!verdict->findings.count && cost <= SLOW_ITERATION)
		avoidance_note_clean(chooser->avoidance, scenario);
	else if (!is_avoided)
		avoidance_note_waste(chooser->avoidance, scenario,
				     verdict->findings.count ? verdict->findings.at->id : "slow",
				     with_restart, clock_now());
	chooser->spent += cost;
	if (chooser->steering)
		steering_charge(chooser->steering, with_restart);
	if (chooser->source == SOURCE_WALK) {
		if (chooser->pairs)
			pairs_charge(chooser->pairs, with_restart);
		else
			walks_charge(chooser->walks, cost);
		chooser->spent_on_walks += cost;
	} else if (!scenario_can_run_warm(scenario))
		chooser->spent_on_costly += cost;
	chooser->generator.warm_only = chooser->spent_on_costly * 100 >
				       (chooser->spent - chooser->spent_on_walks) * COSTLY_PERCENT;
	return met_known;
}
