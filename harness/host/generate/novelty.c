#include "host/generate/novelty.h"

#include "base/hash.h"

/*
 * After a call that went wrong, a combination may have had no effect. It counts a little all the
 * same, or one that can never work would stay novel.
 */
#define RAN 4
#define RAN_IN_DOUBT 1
/* An op that has hardly run is rarer than any of its combinations. */
#define WEIGHT_OF_OP 3
/* What a run costs besides its calls, in calls. */
#define OVERHEAD 24

/* What goes together with an op. */
enum partner {
	WITH_NOTHING,
	/* A value of one of its arguments, or one flag of that. */
	WITH_VALUE,
	/* The state of one of its objects. */
	WITH_STATE,
	/* The op that last touched one of its objects, and whether that had a fault. */
	WITH_LAST_USE,
	/* An earlier op that has no object, and so may change things for all. */
	WITH_EARLIER_CHANGE,
	/* For an op of that sort, the kind and state of an object that is alive. */
	WITH_BYSTANDER,
	/* For a release, any earlier op that was given the object, however long ago. */
	WITH_PAST_USE,
};

struct combinations {
	struct combination {
		uint32_t key, call;
		enum partner partner;
	} * at;
	size_t count;
};

static uint32_t key_of(size_t op, size_t arg, enum partner partner, uint64_t value)
{
	return (uint32_t)(hash_number(op << 16 | arg << 8 | partner, value) % COMBINATIONS);
}

static void add(struct combinations *found, const struct scenario *scenario, size_t at, size_t arg,
		enum partner partner, uint64_t value)
{
	*APPEND(found->at, found->count) =
		(struct combination){ key_of(scenario->calls[at].op, arg, partner, value),
				      (uint32_t)at, partner };
}

/* Numbers of like size and sign count as one. */
static uint64_t class_of(const struct arg *arg, int64_t value)
{
	return (uint64_t)(arg->constants ? value : __builtin_clrsbll(value) / 4 * 2 + (value < 0));
}

static void add_value(struct combinations *found, const struct scenario *scenario, size_t at,
		      size_t index)
{
	const struct arg *arg = &call_op(&scenario->calls[at])->args[index];
	int64_t value = scenario->calls[at].args[index];

	if (value == arg->initial)
		return;
	if (arg->type != ARG_FLAGS) {
		add(found, scenario, at, index, WITH_VALUE, class_of(arg, value));
		return;
	}
	for (uint64_t flipped = (uint64_t)(value ^ arg->initial); flipped; flipped &= flipped - 1)
		add(found, scenario, at, index, WITH_VALUE, flipped & -flipped);
}

bool op_changes_all(const struct op *op)
{
	return !(op->flags & OP_LEADS) && op->args[0].type != ARG_HANDLE &&
	       (!op->makes || op->requires);
}

static uint64_t use_of(const struct call *call)
{
	return (uint64_t)call->op << 1 | !!call->fault_count;
}

static uint64_t bystander_of(const struct call *maker, const struct model_object *object)
{
	return (uint64_t)object->state << 16 | maker->op;
}

static void add_surroundings(struct combinations *found, const struct scenario *scenario, size_t at,
			     const struct model *model)
{
	bool is_change = op_changes_all(call_op(&scenario->calls[at]));

	for (size_t i = 0; i < at; i++) {
		if (op_changes_all(call_op(&scenario->calls[i])))
			add(found, scenario, at, 0, WITH_EARLIER_CHANGE, scenario->calls[i].op);
		if (is_change && model->objects[i].kind)
			add(found, scenario, at, 0, WITH_BYSTANDER,
			    bystander_of(&scenario->calls[i], &model->objects[i]));
	}
}

static void add_past_uses(struct combinations *found, const struct scenario *scenario, size_t at)
{
	int64_t released = call_ends(&scenario->calls[at]);

	for (size_t i = 0; released != NO_HANDLE && i < at; i++)
		if (call_uses(&scenario->calls[i], (size_t)released))
			add(found, scenario, at, 0, WITH_PAST_USE, scenario->calls[i].op);
}

static struct combinations combinations_of(const struct scenario *scenario)
{
	auto_model model = model_empty(scenario->count);
	auto_free uint64_t *last_uses = xcalloc(scenario->count, sizeof(*last_uses));
	struct combinations found = { 0 };

	for (size_t at = 0; at < scenario->count; at++) {
		const struct call *call = &scenario->calls[at];

		for (size_t i = 0; call_op(call)->args[i].name; i++) {
			int64_t handle = call_handle(call, i);

			if (call_op(call)->args[i].type != ARG_HANDLE)
				add_value(&found, scenario, at, i);
			if (handle == NO_HANDLE)
				continue;
			add(&found, scenario, at, i, WITH_STATE, model.objects[handle].state);
			add(&found, scenario, at, i, WITH_LAST_USE, last_uses[handle]);
			last_uses[handle] = use_of(call);
		}
		last_uses[at] = use_of(call);
		add(&found, scenario, at, 0, WITH_NOTHING, 0);
		add_surroundings(&found, scenario, at, &model);
		add_past_uses(&found, scenario, at);
		model_apply(&model, call, at);
	}
	return found;
}

void novelty_note(struct novelty *novelty, const struct scenario *scenario,
		  const struct report *report)
{
	struct combinations found = combinations_of(scenario);
	size_t sound = 0;

	while (sound < scenario->count && report->calls[sound].status == CALL_OK)
		sound++;
	for (const struct combination *at = found.at; at < found.at + found.count; at++) {
		uint8_t status = report->calls[at->call].status;
		bool was_made = status != CALL_SKIPPED && status != CALL_NOT_REACHED;
		bool has_run = at->partner == WITH_NOTHING ? status == CALL_OK :
							     was_made && at->call <= sound;
		int runs = novelty->runs[at->key] + (has_run ? RAN : RAN_IN_DOUBT);

		novelty->runs[at->key] = (uint16_t)MIN(runs, UINT16_MAX);
	}
	free(found.at);
}

static double rarity_of(const struct novelty *novelty, const struct combination *combination)
{
	unsigned int runs = novelty->runs[combination->key];
	bool is_new_op = combination->partner == WITH_NOTHING && runs < 3 * RAN;

	return (is_new_op ? WEIGHT_OF_OP : 1.0) / (RAN + runs);
}

double novelty_of(const struct novelty *novelty, const struct scenario *scenario)
{
	struct combinations found = combinations_of(scenario);
	auto_free double *rarest = xcalloc(scenario->count, sizeof(*rarest));
	double sum = 0;

	/* A call counts by its rarest combination, or one with many partners would always win. */
	for (const struct combination *at = found.at; at < found.at + found.count; at++)
		rarest[at->call] = MAX(rarest[at->call], rarity_of(novelty, at));
	for (size_t i = 0; i < scenario->count; i++)
		sum += rarest[i] * rarest[i];
	free(found.at);
	return sum / (double)(OVERHEAD + scenario->count);
}

unsigned int novelty_runs_with_value(const struct novelty *novelty, size_t op, size_t index,
				     int64_t value)
{
	const struct arg *arg = &op_at(op)->args[index];

	return novelty->runs[key_of(op, index, WITH_VALUE,
				    arg->type == ARG_FLAGS ? (uint64_t)(value ^ arg->initial) :
							     class_of(arg, value))];
}

unsigned int novelty_runs_after_use(const struct novelty *novelty, size_t op,
				    const struct call *use)
{
	return novelty->runs[key_of(op, 0, WITH_LAST_USE, use_of(use))];
}

unsigned int novelty_runs_beside(const struct novelty *novelty, size_t op, const struct call *maker,
				 const struct model_object *object)
{
	return novelty->runs[key_of(op, 0, WITH_BYSTANDER, bystander_of(maker, object))];
}

unsigned int novelty_runs_of_release(const struct novelty *novelty, size_t op,
				     const struct call *past_use)
{
	return novelty->runs[key_of(op, 0, WITH_PAST_USE, past_use->op)];
}
