#include "host/generate/avoid.h"

#include "base/hash.h"
#include "host/generate/model.h"

#define TRAIT_COUNT 65536U
/* A ban lasts this many times what was wasted, and longer with each sighting. */
#define BAN_FACTOR 25
#define MOST_ESCALATION 16
/* Never ban a trait that occurs in more than 1/20 of clean runs. */
#define COMMON 20
#define FEW_RUNS 5

struct traits {
	uint32_t *at;
	size_t count;
};

struct cause {
	uint64_t name;
	/* What its inputs have had in common. */
	struct traits shared;
	unsigned int sightings;
};

struct avoidance {
	uint32_t clean_runs[TRAIT_COUNT];
	micros banned_until[TRAIT_COUNT];
	uint32_t all_clean_runs;
	struct cause *causes;
	size_t cause_count;
};

struct avoidance *avoidance_new(void)
{
	return xcalloc(1, sizeof(struct avoidance));
}

void avoidance_free(struct avoidance *avoidance)
{
	for (size_t i = 0; i < avoidance->cause_count; i++)
		free(avoidance->causes[i].shared.at);
	free(avoidance->causes);
	free(avoidance);
}

static void add_trait(struct traits *traits, const struct call *call, uint64_t sort, uint64_t value)
{
	*APPEND(traits->at, traits->count) =
		(uint32_t)(hash_number(sort << 16 | call->op, value) % TRAIT_COUNT);
}

static void add_call_traits(struct traits *traits, const struct call *call,
			    const struct model *model)
{
	const struct arg *args = call_op(call)->args;
	int64_t first = call_handle(call, 0);
	uint64_t handles_given = 0;

	add_trait(traits, call, 0, 0);
	for (size_t i = 0; args[i].name; i++) {
		int64_t value = call->args[i];

		if (args[i].type == ARG_HANDLE)
			handles_given |= (uint64_t)(value != NO_HANDLE) << i;
		else if (value != args[i].initial && !args[i].is_wait)
			add_trait(traits, call, 4 + i,
				  (uint64_t)(args[i].constants ? value : __builtin_clrsbll(value)));
	}
	add_trait(traits, call, 1, handles_given);
	add_trait(traits, call, 2, first == NO_HANDLE ? 0 : model->objects[first].state);
	for (size_t i = 0; i < call->fault_count; i++)
		add_trait(traits, call, 3,
			  (uint64_t)call->faults[i].target << 8 | call->faults[i].kind);
}

static struct traits traits_of(const struct scenario *scenario)
{
	auto_model model = model_empty(scenario->count);
	struct traits traits = { 0 };

	for (size_t i = 0; i < scenario->count; i++) {
		add_call_traits(&traits, &scenario->calls[i], &model);
		model_apply(&model, &scenario->calls[i], i);
	}
	return traits;
}

void avoidance_note_clean(struct avoidance *avoidance, const struct scenario *scenario)
{
	struct traits traits = traits_of(scenario);

	for (size_t i = 0; i < traits.count; i++)
		avoidance->clean_runs[traits.at[i]]++;
	avoidance->all_clean_runs++;
	free(traits.at);
}

static struct cause *find_cause(struct avoidance *avoidance, uint64_t name)
{
	for (size_t i = 0; i < avoidance->cause_count; i++)
		if (avoidance->causes[i].name == name)
			return &avoidance->causes[i];

	struct cause *cause = APPEND(avoidance->causes, avoidance->cause_count);

	cause->name = name;
	return cause;
}

static bool has_trait(const struct traits *traits, uint32_t trait)
{
	for (size_t i = 0; i < traits->count; i++)
		if (traits->at[i] == trait)
			return true;
	return false;
}

/* A bug with several triggers shares only common traits, so shared ones are only preferred. */
static uint64_t innocence(const struct avoidance *avoidance, const struct cause *cause,
			  uint32_t trait)
{
	if (avoidance->clean_runs[trait] > FEW_RUNS + avoidance->all_clean_runs / COMMON)
		return UINT64_MAX;
	return ((uint64_t)avoidance->clean_runs[trait] + 1) *
	       (has_trait(&cause->shared, trait) ? 1 : 64);
}

void avoidance_note_waste(struct avoidance *avoidance, const struct scenario *scenario,
			  const char *cause_name, micros cost, micros now)
{
	struct cause *cause = find_cause(avoidance, hash_string(0, cause_name));
	struct traits traits = traits_of(scenario);
	uint64_t least = UINT64_MAX;
	size_t kept = 0;

	cause->sightings++;
	for (size_t i = 0; i < traits.count; i++)
		least = MIN(least, innocence(avoidance, cause, traits.at[i]));
	/* Among equally rare traits the last are banned: a bug tends to show soon after its
	 * trigger. */
	for (size_t i = traits.count, bans = 0; least != UINT64_MAX && i-- > 0 && bans < 3;) {
		if (innocence(avoidance, cause, traits.at[i]) != least)
			continue;
		avoidance->banned_until[traits.at[i]] =
			now + cost * BAN_FACTOR * MIN(cause->sightings, MOST_ESCALATION);
		bans++;
	}
	for (size_t i = 0; i < traits.count; i++)
		if (cause->sightings == 1 || has_trait(&cause->shared, traits.at[i]))
			traits.at[kept++] = traits.at[i];
	free(cause->shared.at);
	cause->shared = (struct traits){ traits.at, kept };
}

void avoidance_note_wait(struct avoidance *avoidance, const struct scenario *scenario, size_t at,
			 micros cost, micros now)
{
	auto_model model = model_before(scenario, at);
	struct traits traits = { 0 };

	add_call_traits(&traits, &scenario->calls[at], &model);
	/* The call is certain, so each of its traits that hardly ever ran quickly gets a long ban.
	 */
	for (size_t i = 0; i < traits.count; i++)
		if (avoidance->clean_runs[traits.at[i]] <= FEW_RUNS)
			avoidance->banned_until[traits.at[i]] =
				now + cost * BAN_FACTOR * MOST_ESCALATION / 2;
	free(traits.at);
}

bool avoidance_bans(const struct avoidance *avoidance, const struct scenario *scenario, micros now)
{
	struct traits traits = traits_of(scenario);
	bool banned = false;

	for (size_t i = 0; i < traits.count; i++)
		banned |= avoidance->banned_until[traits.at[i]] > now;
	free(traits.at);
	return banned;
}
