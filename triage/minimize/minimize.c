/*
 * Most findings reproduce every time, so each candidate first gets a single quick run. If the input
 * or the result turns out to be flaky, the search starts again with repeated runs.
 */
#include <errno.h>

#include "triage/minimize/search.h"

#define MOST_FIRST_RUNS 20
#define RATE_RUNS 10U
#define MOST_MISSES 40
/* The accepted risk of discarding a flaky candidate that can give the finding. */
#define RISK 0.01

struct finding *minimizer_finding(const struct minimizer *minimizer)
{
	return findings_find(&minimizer->verdict.findings, minimizer->id);
}

void minimizer_free(struct minimizer *minimizer)
{
	scenario_free(&minimizer->best);
	verdict_free(&minimizer->verdict);
}

static const struct finding *choose(const struct minimizer *minimizer, const struct scenario *input,
				    struct verdict *verdict)
{
	const struct findings *findings = &verdict->findings;
	const char *wanted = minimizer->wanted;

	for (size_t i = 0; minimizer->known && i < findings->count; i++)
		known_recognise(minimizer->known, input, verdict->report, &findings->at[i]);
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->at[i];

		if (wanted ? finding_is_called(finding, wanted) : !finding->known)
			return finding;
	}
	return wanted || !findings->count ? NULL : findings->at;
}

static bool gives_finding(struct search *search, const struct scenario *input, unsigned int flags)
{
	search_run(search, input, flags);

	const struct finding *finding = choose(search->minimizer, input, &search->latest);

	if (!finding) {
		search_report_progress(search);
		return false;
	}
	SET_TEXT(search->minimizer->id, "%s", finding->id);
	search_keep(search, input);
	return true;
}

/* Returns how many runs it took to reproduce the finding, or 0 if none did. */
static unsigned int reproduce_finding(struct search *search, const struct scenario *input)
{
	search->minimizer->stage = "reproducing";
	if (search->minimizer->is_confirmed && gives_finding(search, input, RUN_QUICK))
		return 1;
	/* Earlier inputs may have left state that hides it, so the second run gets a new guest. */
	for (unsigned int runs = 1; runs <= MOST_FIRST_RUNS && !search->stopped; runs++)
		if (gives_finding(search, input, runs == 2 ? RUN_NEW_GUEST : 0))
			return runs;
	return 0;
}

/*
 * Runs @scenario @runs times with full settling, and keeps it as the best if it gives the finding.
 * Returns the number of hits.
 */
static unsigned int measure(struct search *search, const struct scenario *scenario,
			    unsigned int runs)
{
	auto_scenario copy = scenario_copy(scenario);
	unsigned int hits = 0;

	search->minimizer->stage = "checking";
	for (unsigned int run = 1; run <= runs && !search->stopped; run++) {
		if (search_run(search, &copy, 0) && !hits++)
			search_keep(search, &copy);
		if (search->stopped)
			break;
		minimizer_finding(search->minimizer)->runs = run;
		minimizer_finding(search->minimizer)->hits = hits;
		search_report_progress(search);
	}
	return hits;
}

static void shrink(struct search *search, struct criteria criteria)
{
	static const struct {
		const char *stage;
		void (*run)(struct search *search);
	} passes[] = {
		{ "removing calls", shrink_by_single_calls },
		{ "merging objects", shrink_by_merging },
		{ "removing faults", shrink_faults },
		{ "simplifying arguments", shrink_arguments },
	};
	struct minimizer *minimizer = search->minimizer;
	unsigned int before;

	search->criteria = criteria;
	search->dropped_count = 0;
	minimizer->stage = passes->stage;
	shrink_by_evidence(search);
	shrink_by_chunks(search);
	do {
		before = minimizer->revision;
		for (size_t i = 0; i < ARRAY_SIZE(passes); i++) {
			minimizer->stage = passes[i].stage;
			passes[i].run(search);
		}
	} while (minimizer->revision != before && !search->stopped);
	restore_waits(search);
}

/* How many misses in a row it takes to discard a candidate with at most RISK of being wrong. */
static unsigned int misses_to_reject(unsigned int hits, unsigned int runs)
{
	/* The rate is estimated low, because it rests on few runs. */
	double rate = (hits + 0.5) / (runs + 3), chance = 1;
	unsigned int misses = 0;

	for (; chance > RISK && misses < MOST_MISSES; misses++)
		chance *= 1 - rate;
	return misses;
}

static void shrink_reliably(struct search *search, const struct scenario *input, bool has_missed)
{
	struct minimizer *minimizer = search->minimizer;
	bool is_slow = finding_is_slow(minimizer_finding(minimizer));
	unsigned int checks = is_slow ? 1 : 4, runs = is_slow ? RATE_RUNS / 2 : RATE_RUNS;

	if (!has_missed && search_run(search, input, RUN_QUICK)) {
		shrink(search, (struct criteria){ RUN_QUICK, 1, 1 });
		if (measure(search, &minimizer->best, checks) == checks)
			return;
	}

	unsigned int hits = measure(search, input, runs);

	/* A scenario that changes the kernel permanently may give its finding once per guest. */
	if (hits < runs) {
		search->every_run = RUN_NEW_GUEST;

		unsigned int new_guest_hits = measure(search, input, runs);

		if (hits && new_guest_hits <= hits)
			search->every_run = 0;
		has_missed &= new_guest_hits < runs;
		hits = MAX(hits, new_guest_hits);
	}
	/* A reliable input must stay reliable, so keep any call whose removal makes it flaky. */
	if (hits == runs && !has_missed)
		shrink(search, (struct criteria){ 0, 2 * checks, 1 });
	else
		shrink(search, (struct criteria){ 0, 2, misses_to_reject(hits, runs) });
	measure(search, &minimizer->best, runs);
}

int minimize(struct minimizer *minimizer, const struct scenario *input, struct error *error)
{
	struct search search = { .minimizer = minimizer, .error = error };
	auto_scenario numbered = scenario_copy(input);

	scenario_number_lines(&numbered);

	unsigned int runs = reproduce_finding(&search, &numbered);

	if (!runs) {
		minimizer->verdict = search.latest;
		return search.stopped ?:
					error_set(error, -ESRCH, "no %sfinding came in %d runs",
					  minimizer->wanted ? "such " : "", MOST_FIRST_RUNS);
	}
	search_report_progress(&search);
	shrink_reliably(&search, &numbered, runs > 1);
	verdict_free(&search.latest);
	free(search.dropped);
	return search.stopped;
}
