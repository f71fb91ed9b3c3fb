#include "host/check/fixes.h"

/* A race may need a few. */
#define MOST_RUNS_ON_BASE 12

static json_t *answer_of(const char *result, const char *reason, const char *detail)
{
	auto_free char *whole = xasprintf("%s%s", reason, detail);

	return json_pack("{s:s, s:o}", "result", result, "reason", json_plain(whole));
}

static json_t *judge_fix(const struct comparison *comparison)
{
	const struct verdict *patched = &comparison->other_runs;

	if (comparison->result == ON_BOTH_SIDES)
		return answer_of(FIX_FAILS, "the change still gives: ", comparison->finding->title);
	if (patched->findings.count)
		return answer_of(FIX_FAILS, "the change now gives: ", patched->findings.at->title);
	if (comparison->result == TOO_SELDOM)
		return answer_of(FIX_UNTESTED,
				 "too seldom on the base to tell: ", comparison->finding->title);
	if (comparison->result == OTHER_SIDE_UNTESTED)
		return answer_of(FIX_UNTESTED,
				 "it proves nothing with the change: ", patched->untested);
	return answer_of(FIX_HOLDS, "only the base gives: ", comparison->finding->title);
}

/* @finding came on the base. Leaves @answer alone if it is NULL. */
static int try_with_change(struct pair *pair, const struct scenario *input, struct finding *finding,
			   json_t **answer, struct error *error)
{
	auto_scenario scenario = scenario_copy(input);
	auto_comparison comparison = { .own = &pair->base.runner,
				       .other = &pair->patched.runner,
				       .known = &pair->known,
				       .finding = finding,
				       .scenario = &scenario };
	int err = compare_sides(&comparison, error);

	if (!err && answer)
		*answer = judge_fix(&comparison);
	return err || comparison.result != ON_OWN_SIDE_ONLY ?
		       err :
		       pair_store_fixed(pair, &comparison, error);
}

int fixes_require(struct pair *pair, const struct scenario *input, const char *id, json_t **answer,
		  struct error *error)
{
	struct runner *base = &pair->base.runner;
	auto_verdict verdict = { 0 };

	for (int runs = 0; runs < MOST_RUNS_ON_BASE; runs++) {
		int err = base->run(base, input, 0, &verdict, error);
		struct finding *finding =
			id ? findings_find(&verdict.findings, id) : verdict.findings.at;

		if (err)
			return err;
		if (!finding)
			continue;
		known_recognise(&pair->known, input, verdict.report, finding);
		return try_with_change(pair, input, finding, answer, error);
	}
	*answer = answer_of(FIX_UNTESTED,
			    *verdict.untested ? "it proves nothing on the base: " :
						"the base does not give its finding",
			    verdict.untested);
	return 0;
}

static bool was_tried(const struct findings *tried, const struct finding *finding)
{
	for (size_t i = 0; i < tried->count; i++)
		if (streq(tried->at[i].id, finding->id) &&
		    streq(tried->at[i].listed_as, finding->listed_as))
			return true;
	return false;
}

int fixes_look_for(struct pair *pair, const struct scenario *input, struct findings *tried,
		   struct error *error)
{
	struct runner *base = &pair->base.runner;
	auto_verdict verdict = { 0 };
	int err = base->run(base, input, RUN_WARM | RUN_QUICK, &verdict, error);

	for (size_t i = 0; !err && i < verdict.findings.count; i++) {
		struct finding *finding = &verdict.findings.at[i];

		known_recognise(&pair->known, input, verdict.report, finding);
		if (was_tried(tried, finding))
			continue;
		findings_add_copy(tried, finding);
		err = try_with_change(pair, input, finding, NULL, error);
	}
	return err;
}
