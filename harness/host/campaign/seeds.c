#include "host/campaign/seeds.h"

#include "base/hash.h"
#include "host/generate/chooser.h"
#include "scenario/parse.h"
#include "triage/bugs/presence.h"

/* A busy host can make a wait time out. */
#define MOST_RUNS 3

enum expectation {
	EXPECT_CLEAN = BIT(0),
	EXPECT_ALL_OK = BIT(1),
	EXPECT_LEAK = BIT(2),
};

/* A seed that shows a bug of the library promises nothing, because that may get fixed. */
static const struct {
	const char *start;
	unsigned int expected;
} comments[] = {
	{ "# Expected: clean", EXPECT_CLEAN },
	{ "# Expected: clean, and every call is ok", EXPECT_ALL_OK },
	{ "# Expected: a leak blamed on the caller", EXPECT_LEAK },
};

static unsigned int expectation_of(const char *text, const struct guest_options *options)
{
	unsigned int expected = 0;

	for (size_t i = 0; i < ARRAY_SIZE(comments); i++)
		expected |= starts_with(text, comments[i].start) ? comments[i].expected : 0;
	return options->without_oracles ? expected & ~(unsigned int)EXPECT_LEAK : expected;
}

static bool would_run(const struct campaign *campaign, const struct guest *guest,
		      const struct scenario *seed)
{
	const struct generator generator = { .focus = setting_or_null(campaign->settings.focus),
					     .without = setting_or_null(campaign->settings.without),
					     .capabilities = guest->hello.capabilities };

	for (size_t i = 0; i < seed->count; i++)
		if (!generator_allows(&generator, call_op(&seed->calls[i])))
			return false;
	return !(scenario_requires(seed) & ~generator.capabilities) &&
	       input_is_in_focus(&generator, seed);
}

/* Adds nothing to @out if the verdict is as expected. */
static void describe_difference(unsigned int expected, const struct scenario *seed,
				const struct verdict *verdict, struct text *out)
{
	const struct findings *findings = &verdict->findings;

	if (expected & EXPECT_LEAK)
		text_puts(out, findings->count ? "" : "its leak is not reported");
	else
		text_puts(out, findings->count ? findings->at->title : verdict->untested);
	for (size_t i = 0; (expected & EXPECT_ALL_OK) && !out->length && i < seed->count; i++)
		if (verdict->report->calls[i].status != CALL_OK)
			text_printf(out, "%s on line %u gives %s", call_op(&seed->calls[i])->name,
				    seed->calls[i].line,
				    call_result_name(&verdict->report->calls[i]));
}

static int check_seed(struct campaign *campaign, struct machine *machine, const char *path,
		      struct error *error)
{
	auto_text text = { 0 }, difference = { 0 };
	auto_scenario seed = { 0 };
	auto_verdict verdict = { 0 };
	int err = file_read(path, MAX_SCENARIO_BYTES, &text, error) ?:
			  scenario_load(path, &seed, error);
	unsigned int expected = expectation_of(text_str(&text), &machine->guest.options);
	uint64_t question = hash_string(0, text_str(&text));
	json_auto_t *has_passed = stack_recall(campaign->stack_key, question);

	if (err || !expected || has_passed || !would_run(campaign, &machine->guest, &seed))
		return err;
	for (int runs = 0; !err && runs < MOST_RUNS && (!runs || difference.length); runs++) {
		text_clear(&difference);
		err = machine->runner.run(&machine->runner, &seed, runs ? RUN_NEW_GUEST : 0,
					  &verdict, error);
		describe_difference(expected, &seed, &verdict, &difference);
	}
	if (!err && difference.length) {
		error_format(&campaign->bad_seed, "the seed %s no longer gives its result: %s",
			     path, difference.data);
	} else if (!err) {
		has_passed = json_pack("{s:b}", "passed", true);
		stack_remember(campaign->stack_key, question, has_passed);
	}
	return err;
}

int seeds_check(struct campaign *campaign, struct machine *machine, struct error *error)
{
	const struct campaign_settings *settings = &campaign->settings;
	auto_names paths = { 0 };
	int err = 0;

	/* The seeds' promises are about a guest's rxe devices. */
	if (!settings->empty_corpus && !settings->by_hand && !settings->guest.siw &&
	    !settings->guest.native)
		corpus_list_seeds(SEEDS, &paths);
	for (size_t i = 0; !err && !*campaign->bad_seed.text && i < paths.count; i++)
		err = check_seed(campaign, machine, paths.at[i], error);
	if (*campaign->bad_seed.text)
		notice("%s", campaign->bad_seed.text);
	return err;
}
