#include "scenario/print.h"

#include "base/file.h"
#include "scenario/scope.h"
#include "scenario/value.h"

void fault_print(const struct fault *fault, struct text *out)
{
	const struct fault_type *type = &fault_types[fault->kind];

	text_printf(out, "fail(%s=", type->name);
	value_print(out, &(struct arg){ .type = ARG_CHOICE, .constants = type->targets },
		    fault->target);
	if (*fault->site)
		text_printf(out, ", in=%s", fault->site);
	if (type->takes_errno)
		text_printf(out, ", errno=%s", errno_name(fault->error));
	text_printf(out, "%s%s)", fault->sticky ? ", sticky=1" : "",
		    fault->retry ? ", retry=1" : "");
}

static void print_args(const struct scenario *scenario, const struct call *call, struct text *out)
{
	const struct arg *args = call_op(call)->args;
	size_t start = out->length;

	for (size_t i = 0; args[i].name; i++)
		if (arg_is_positional(&args[i]) && call->args[i] != NO_HANDLE)
			text_printf(out, "%s%s", out->length > start ? ", " : "",
				    scenario->calls[call->args[i]].name);
	for (size_t i = 0; args[i].name; i++) {
		bool is_handle = args[i].type == ARG_HANDLE;
		bool is_default = call->args[i] == (is_handle ? NO_HANDLE : args[i].initial);

		if (arg_is_positional(&args[i]) || (is_default && !args[i].always_shown))
			continue;
		text_printf(out, "%s%s=", out->length > start ? ", " : "", args[i].name);
		if (is_handle)
			text_puts(out, scenario->calls[call->args[i]].name);
		else
			value_print(out, &args[i], call->args[i]);
	}
}

void call_print(const struct scenario *scenario, const struct call *call, struct text *out)
{
	text_printf(out, "%s%s%s(", call->name, call->name[0] ? " = " : "", call_op(call)->name);
	print_args(scenario, call, out);
	text_puts(out, ")");
	for (size_t i = 0; i < call->fault_count; i++) {
		text_puts(out, " ");
		fault_print(&call->faults[i], out);
	}
}

/* For each call, the last call that uses its handle; 0 if none does. */
static size_t *find_last_uses(const struct scenario *scenario)
{
	size_t *last_use = xcalloc(scenario->count, sizeof(*last_use));

	for (size_t i = 0; i < scenario->count; i++)
		for (size_t arg = 0; call_op(&scenario->calls[i])->args[arg].name; arg++)
			if (call_handle(&scenario->calls[i], arg) != NO_HANDLE)
				last_use[scenario->calls[i].args[arg]] = i;
	return last_use;
}

/* Names each result that is used, and renames those whose names clash after an edit. */
static void settle_names(struct scenario *scenario)
{
	auto_scope scope = scope_new(scenario->count);
	auto_free size_t *last_use = find_last_uses(scenario);
	/* For each op, the names with lower numbers are known to be taken. */
	auto_free size_t *next_number = xcalloc(op_count(), sizeof(*next_number));

	for (size_t i = 0; i < scenario->count; i++) {
		struct call *call = &scenario->calls[i];
		int64_t earlier = call->name[0] ? scope_find(&scope, call->name) : NO_HANDLE;
		bool rename = earlier == NO_HANDLE ? !call->name[0] && last_use[i] :
						     !scope.ended[earlier] || last_use[earlier] > i;

		while (rename) {
			SET_TEXT(call->name, "%s%zu", call_op(call)->makes->prefix,
				 next_number[call->op]++);
			rename = scope_find(&scope, call->name) != NO_HANDLE;
		}
		if (call->name[0])
			scope_bind(&scope, call->name, i);
		scope_advance(&scope, scenario, i);
	}
}

void scenario_print(const struct scenario *scenario, struct text *out)
{
	auto_scenario named = scenario_copy(scenario);

	settle_names(&named);
	for (size_t i = 0; i < named.count; i++) {
		call_print(&named, &named.calls[i], out);
		text_puts(out, "\n");
	}
}

int scenario_save(const struct scenario *scenario, const char *path, struct error *error)
{
	auto_text text = { 0 };

	scenario_print(scenario, &text);
	return file_write(path, text_str(&text), text.length, error);
}
