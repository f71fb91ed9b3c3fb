/* Makes a trigger from its text, or from a minimal scenario. */
#include <ctype.h>
#include <errno.h>

#include "scenario/value.h"
#include "triage/bugs/trigger.h"

#define FAULT_OPENING "fail("

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t");
}

/* Ends @text at the first @sign, and returns what follows it; NULL if there is none. */
static char *split(char *text, const char *sign)
{
	char *at = strstr(text, sign);

	if (!at)
		return NULL;
	*at = '\0';
	return at + strlen(sign);
}

static int object_called(struct trigger *trigger, const char *name)
{
	size_t i = 0;

	while (i < trigger->objects.count && !streq(trigger->objects.at[i], name))
		i++;
	if (i == trigger->objects.count)
		names_add(&trigger->objects, name);
	return (int)i;
}

static enum subject subject_called(const char *name)
{
	static const char *const names[] = {
		[SUBJECT_RESULT] = "result",
		[SUBJECT_STICKY] = "sticky",
		[SUBJECT_RETRY] = "retry",
	};

	for (enum subject subject = SUBJECT_RESULT; subject < ARRAY_SIZE(names); subject++)
		if (streq(name, names[subject]))
			return subject;
	return SUBJECT_ARGUMENT;
}

static void add_condition(struct trigger *trigger, struct trigger_step *step, char *text)
{
	size_t position = step->condition_count;
	struct condition *condition = APPEND(step->conditions, step->condition_count);
	char *unwanted = split(text, "!=");
	char *value = unwanted ?: split(text, "=");

	*condition = (struct condition){ .position = position, .is_negated = unwanted };
	if (!value) {
		condition->object = object_called(trigger, trim(text));
		return;
	}
	condition->arg = xstrdup(trim(text));
	condition->subject = subject_called(condition->arg);
	value = trim(value);
	if (*value == '@' && condition->subject == SUBJECT_ARGUMENT && !unwanted)
		condition->object = object_called(trigger, value + 1);
	else
		condition->values = xstrdup(value);
}

static bool has_arguments_of(const struct op *op, const struct trigger_step *step)
{
	for (size_t i = 0; i < step->condition_count; i++) {
		const struct condition *condition = &step->conditions[i];
		int index = condition->arg ? op_find_arg(op, condition->arg) : (int)i;

		if (condition->subject == SUBJECT_ARGUMENT &&
		    (index < 0 || (size_t)index >= op_arg_count(op) ||
		     (!condition->values && op->args[index].type != ARG_HANDLE)))
			return false;
	}
	return true;
}

/* A mistyped name would make a trigger that silently never matches. */
static int choose_ops(struct trigger_step *step, char *patterns, struct error *error)
{
	step->ops = xcalloc(op_count(), sizeof(*step->ops));
	for (const char *pattern; (pattern = strsep(&patterns, "|"));) {
		bool is_used = false;

		for (size_t op = 0; op < op_count(); op++)
			if (pattern_matches(pattern, op_at(op)->name) &&
			    has_arguments_of(op_at(op), step))
				step->ops[op] = is_used = true;
		if (!is_used)
			return error_set(error, -EINVAL,
					 "there is no op '%s'%s; 'rxefuzz ops' lists them", pattern,
					 step->condition_count ? " with those arguments" : "");
	}
	return 0;
}

static int add_step(struct trigger *trigger, char *text, struct error *error)
{
	struct trigger_step *step = APPEND(trigger->steps, trigger->count);
	char *fault = split(text, FAULT_OPENING), *args = split(text, "(");
	char *after_fault = fault ? split(fault, ")") : NULL;
	char *after_args = args ? split(args, ")") : NULL;
	char *ops = split(text, "=");

	if ((fault && (!after_fault || *trim(after_fault))) ||
	    (args && (!after_args || *trim(after_args))))
		return error_set(error, -EINVAL,
				 "a step is OP(ARGUMENTS) fail(SITE), with ';' before the next");
	step->made = ops ? object_called(trigger, trim(text)) : NO_OBJECT;
	ops = trim(ops ?: text);
	step->is_absent = *ops == '!';
	step->fault = fault ? xstrdup(trim(fault)) : NULL;
	for (char *arg; (arg = strsep(&args, ","));)
		if (*trim(arg))
			add_condition(trigger, step, arg);
	return choose_ops(step, ops + step->is_absent, error);
}

int trigger_parse(const char *text, struct trigger *trigger, struct error *error)
{
	auto_free char *copy = xstrdup(text);
	int err = 0;

	for (char *rest = copy, *step; !err && (step = strsep(&rest, ";"));)
		err = add_step(trigger, step, error);
	for (size_t i = 0; i < trigger->count; i++)
		if (!trigger->steps[i].is_absent)
			return err;
	return err ?: error_set(error, -EINVAL, "a trigger needs a step without '!'");
}

static int object_made_by(struct trigger *trigger, int64_t maker)
{
	auto_free char *name = xasprintf("%d", (int)maker);

	return object_called(trigger, name);
}

/* A minimizer has set every argument that does not matter to its default. */
static void require_arguments(struct trigger *trigger, struct trigger_step *step,
			      const struct call *call)
{
	const struct arg *args = call_op(call)->args;

	for (size_t i = 0; args[i].name; i++) {
		bool is_handle = args[i].type == ARG_HANDLE;
		struct text value = { 0 };

		if (args[i].is_wait || call->args[i] == (is_handle ? NO_HANDLE : args[i].initial))
			continue;
		if (!is_handle)
			value_print(&value, &args[i], call->args[i]);
		/* In a pattern, the bar between flags would part alternatives. */
		for (char *bar = value.data; bar && (bar = strchr(bar, '|'));)
			*bar = '?';

		int object = is_handle ? object_made_by(trigger, call->args[i]) : NO_OBJECT;

		*APPEND(step->conditions, step->condition_count) =
			(struct condition){ .position = i, .values = value.data, .object = object };
	}
}

static char *fault_pattern(const struct call *call, const json_t *faults)
{
	const json_t *fired;
	size_t i;

	json_array_foreach(faults, i, fired)
		if (json_number(fired, "line") == (int)call->line)
			return xstrdup(json_text(fired, "site"));
	return call->fault_count ? xstrdup(fault_types[call->faults->kind].name) : NULL;
}

struct trigger trigger_of(const struct sighting *minimal)
{
	struct trigger trigger = { .is_sure = true };

	for (size_t i = 0; i < minimal->scenario->count; i++) {
		const struct call *call = &minimal->scenario->calls[i];
		const struct op *op = call_op(call);

		if (op->flags & OP_WARMS)
			continue;

		struct trigger_step *step = APPEND(trigger.steps, trigger.count);

		step->ops = xcalloc(op_count(), sizeof(*step->ops));
		step->ops[call->op] = true;
		step->fault = fault_pattern(call, minimal->faults);
		step->made = op_gives_handle(op) ? object_made_by(&trigger, (int64_t)i) : NO_OBJECT;
		require_arguments(&trigger, step, call);
	}
	return trigger;
}

void trigger_free(struct trigger *trigger)
{
	for (struct trigger_step *step = trigger->steps; trigger->count; trigger->count--, step++) {
		for (size_t i = 0; i < step->condition_count; i++) {
			free(step->conditions[i].arg);
			free(step->conditions[i].values);
		}
		free(step->conditions);
		free(step->ops);
		free(step->fault);
	}
	free(TAKE(trigger->steps));
	names_free(&trigger->objects);
}
