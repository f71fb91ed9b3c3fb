#include "watch/host/recording.h"

/*
 * This leaves room within a scenario's limit for the borrowing and detaching calls that are added.
 */
#define MOST_CALLS 4000U
#define MOST_RECEIVED (5 * MOST_CALLS)

/* A name for an object: its address in one process, or, if @process is NULL, a global name. */
struct alias {
	const struct process *process;
	char name[24];
	uint64_t base;
	/* The call that made the object; NO_HANDLE for a borrowed one that no call has used yet. */
	int64_t maker;
	const struct recorded_call *loan;
};

struct translation {
	struct scenario scenario;
	struct alias *aliases;
	size_t alias_count;
	/* For each call, whether its object is gone. */
	bool gone[MAX_CALLS];
};

void recording_add(struct recording *recording, const struct process *process,
		   const struct event *event)
{
	if (recording->count == MOST_RECEIVED) {
		recording->dropped++;
		return;
	}

	struct recorded_call *call = APPEND(recording->calls, recording->count);

	*call = (struct recorded_call){ process, event->head.handle,
					.words = xstrdup(event->text) };
	SET_TEXT(call->op, "%s", event->head.op);
}

void recording_free(struct recording *recording)
{
	for (size_t i = 0; i < recording->count; i++)
		free(recording->calls[i].words);
	free(recording->calls);
}

static bool is_ancestor(const struct process *ancestor, const struct process *process)
{
	while (process && process != ancestor)
		process = process->parent;
	return process == ancestor;
}

static int64_t translate(struct translation *translation, const struct recorded_call *recorded);

/* A borrowed object dies with its owner. */
static bool is_gone(const struct translation *translation, int64_t maker)
{
	const struct call *call = &translation->scenario.calls[maker];

	return translation->gone[maker] ||
	       ((call_op(call)->flags & OP_BORROWS) && translation->gone[call->args[0]]);
}

/*
 * Returns the newest live object with this name and kind, or NO_HANDLE. Objects already in the
 * scenario are preferred; failing that, the call that borrows one is added now.
 */
static int64_t look_up(struct translation *translation, const struct process *process,
		       const char *name, const struct kind *kind, uint64_t *base)
{
	for (int loans = 0; loans < 2; loans++) {
		for (size_t i = translation->alias_count; i-- > 0;) {
			struct alias alias = translation->aliases[i];

			if (!streq(alias.name, name) || !is_ancestor(alias.process, process) ||
			    (alias.loan != NULL) != loans)
				continue;
			if (alias.loan) {
				translation->aliases[i].name[0] = '\0';
				alias.maker = translate(translation, alias.loan);
			}
			if (alias.maker == NO_HANDLE || is_gone(translation, alias.maker) ||
			    (kind &&
			     call_op(&translation->scenario.calls[alias.maker])->makes != kind))
				continue;
			*base = alias.base;
			return alias.maker;
		}
	}
	return NO_HANDLE;
}

/* Returns false if the argument cannot express the value, and so keeps its default. */
static bool read_value(const struct arg *arg, const char *text, uint64_t base, int64_t *value)
{
	int64_t number = (int64_t)(strtoull(text, NULL, 10) - (*text == '+' ? base : 0)), known = 0;

	if (arg->type == ARG_INT || arg->type == ARG_RANGE) {
		*value = arg->type == ARG_INT ? (int32_t)number :
						MIN(MAX(number, arg->least), arg->most);
		return true;
	}
	for (const struct constant *constant = arg->constants; constant && constant->name;
	     constant++) {
		const char *string = arg->to_string ? arg->to_string(constant->value) : NULL;

		known |= constant->value;
		if (arg->type == ARG_CHOICE &&
		    (*text == '\'' ? streq(text + 1, string ?: "") : constant->value == number)) {
			*value = constant->value;
			return true;
		}
	}
	if (arg->type == ARG_FLAGS)
		*value = number & known;
	return arg->type == ARG_FLAGS;
}

static void add_aliases(struct translation *translation, const struct recorded_call *recorded,
			int64_t maker)
{
	auto_free char *words = xstrdup(recorded->words);

	for (char *rest = words, *value; (value = strsep(&rest, " "));) {
		const char *name = strsep(&value, "=");
		bool is_global = *name == '#';

		if (!value || !(is_global || (streq(name, "made") && starts_with(value, "0x"))))
			continue;

		struct alias *alias = APPEND(translation->aliases, translation->alias_count);

		*alias = (struct alias){ is_global ? NULL : recorded->process, .maker = maker,
					 .base = is_global ? strtoull(value, NULL, 10) : 0,
					 .loan = maker == NO_HANDLE ? recorded : NULL };
		SET_TEXT(alias->name, "%s", is_global ? name : value);
	}
}

/* False if the call needs an object that the scenario does not have. */
static bool read_arguments(struct translation *translation, const struct recorded_call *recorded,
			   struct call *call)
{
	const struct op *op = call_op(call);
	auto_free char *words = xstrdup(recorded->words);
	uint64_t base = 0;

	for (char *rest = words, *value; (value = strsep(&rest, " "));) {
		int index = op_find_arg(op, strsep(&value, "="));
		const struct arg *arg = index < 0 || !value ? NULL : &op->args[index];

		if (arg && arg->type == ARG_HANDLE)
			call->args[index] =
				look_up(translation, recorded->process, value, arg->kind, &base);
		else if (arg && !read_value(arg, value, base, &call->args[index]) && *value != '\'')
			return false;
	}
	for (size_t i = 0; i < op_arg_count(op); i++)
		if (op->args[i].type == ARG_HANDLE && !op->args[i].optional &&
		    call->args[i] == NO_HANDLE)
			return false;
	return true;
}

/*
 * Adds the call that removes from @owner the object that call @attacher attached, such as its QP.
 */
static void detach(struct translation *translation, size_t attacher, int64_t owner)
{
	struct scenario *scenario = &translation->scenario;

	for (size_t i = 0; i < op_count(); i++) {
		if (op_at(i)->detaches != call_op(&scenario->calls[attacher])->makes)
			continue;

		struct call call = call_new(i);

		call.args[0] = owner;
		scenario_insert(scenario, scenario->count, &call);
		return;
	}
}

/*
 * Marks as gone @owner's attachments of @kind (NULL for any kind), and the handles borrowed from
 * them. With @by_call, also adds the calls that destroy them.
 */
static void end_attachments(struct translation *translation, int64_t owner, const struct kind *kind,
			    bool by_call)
{
	if (!translation->scenario.calls)
		return;
	for (size_t i = (size_t)owner, count = translation->scenario.count; i < count; i++) {
		const struct call *call = &translation->scenario.calls[i];
		const struct op *op = call_op(call);
		bool attaches = op->flags & OP_ATTACHES;

		if (translation->gone[i] || call_handle(call, 0) != owner ||
		    !(attaches || op->lender) ||
		    (kind && kind != (attaches ? op->makes : op->lender)))
			continue;
		translation->gone[i] = true;
		if (attaches && by_call)
			detach(translation, i, owner);
	}
}

/* Appends the call to the scenario. Returns its index, or NO_HANDLE if it cannot be expressed. */
static int64_t translate(struct translation *translation, const struct recorded_call *recorded)
{
	struct scenario *scenario = &translation->scenario;
	struct call call = call_new((size_t)op_find(recorded->op));

	if (!read_arguments(translation, recorded, &call))
		return NO_HANDLE;

	int64_t ended = call_ends(&call);
	const struct call *maker = ended == NO_HANDLE ? NULL : &scenario->calls[ended];

	/*
	 * A program may destroy an id's QP with ibv_destroy_qp(), or after the id. A scenario may
	 * do neither, so it gets rdma_destroy_qp() in the right place.
	 */
	if (maker && (call_op(maker)->flags & OP_BORROWS)) {
		if (!call_op(maker)->lender)
			return NO_HANDLE;
		end_attachments(translation, maker->args[0], call_op(maker)->lender, true);
		return (int64_t)scenario->count - 1;
	}
	if (maker) {
		end_attachments(translation, ended, NULL, true);
		translation->gone[ended] = true;
	}
	if (call_op(&call)->detaches)
		end_attachments(translation, call.args[0], call_op(&call)->detaches, false);
	scenario_insert(scenario, scenario->count, &call);
	if (op_gives_handle(call_op(&call)))
		add_aliases(translation, recorded, (int64_t)scenario->count - 1);
	return (int64_t)scenario->count - 1;
}

static int compare_turns(const void *a, const void *b)
{
	const struct recorded_call *left = a, *right = b;

	return (left->turn > right->turn) - (left->turn < right->turn);
}

struct scenario recording_scenario(struct recording *recording, struct names *left_out)
{
	auto_free struct translation *translation = xcalloc(1, sizeof(*translation));
	size_t i = 0;

	if (recording->count)
		qsort(recording->calls, recording->count, sizeof(*recording->calls), compare_turns);
	for (; i < recording->count && translation->scenario.count < MOST_CALLS; i++) {
		const struct recorded_call *recorded = &recording->calls[i];
		int op = streq(recorded->words, RECORD_LEFT_OUT) ? -1 : op_find(recorded->op);

		if (op >= 0 && (op_at((size_t)op)->flags & OP_BORROWS))
			add_aliases(translation, recorded, NO_HANDLE);
		else if ((op < 0 || translate(translation, recorded) == NO_HANDLE) &&
			 !names_contain(left_out, recorded->op))
			names_add(left_out, recorded->op);
	}
	recording->dropped += recording->count - i;
	free(translation->aliases);
	return translation->scenario;
}
