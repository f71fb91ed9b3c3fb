/* rxefuzz ops */
#include "base/version.h"
#include "cli/result.h"
#include "host/options/options.h"
#include "scenario/value.h"

static const struct usage usage = {
	.argp.args_doc = "[OP...]",
	.argp.doc =
		"Lists the ops with their arguments and defaults; for a named op, also the values that each argument takes. Needs no guest.\v"
		"Example:\n  rxefuzz ops ibv_create_qp",
	.groups = WITH_JSON,
	.most_inputs = SIZE_MAX,
};

static void print_default(const struct arg *arg, struct text *out)
{
	if (arg->type == ARG_HANDLE)
		text_printf(out, "<%s>", arg->kind->name);
	else
		value_print(out, arg, arg->initial);
}

static bool is_needed(const struct arg *arg)
{
	return arg->type == ARG_HANDLE && !arg->optional;
}

static void print_values(const struct arg *arg, struct text *out)
{
	if (arg->type == ARG_HANDLE)
		text_puts(out, arg->kind ? arg->kind->name : "any handle");
	else if (arg->constants)
		constants_print(out, arg->constants, arg->type == ARG_FLAGS ? " | " : ", ");
	else if (arg->type == ARG_RANGE)
		text_printf(out, "%lld to %lld", (long long)arg->least, (long long)arg->most);
	else
		text_puts(out, "any int");
}

static void print_op(const struct op *op, bool in_full)
{
	auto_text out = { 0 };

	text_printf(&out, "%-9s %s(", op->family->name, op->name);
	for (const struct arg *arg = op->args; arg->name; arg++) {
		text_printf(&out, "%s%s%s", arg == op->args ? "" : ", ", arg->name,
			    is_needed(arg) ? "" : "=");
		if (!is_needed(arg))
			print_default(arg, &out);
	}
	text_printf(&out, ")%s%s", op_gives_handle(op) ? " -> " : "",
		    op_gives_handle(op) ? op->makes->name : "");
	for (const struct arg *arg = op->args; in_full && arg->name; arg++) {
		text_printf(&out, "\n  %-20s ", arg->name);
		print_values(arg, &out);
	}
	puts(out.data);
}

static void print_op_json(const struct op *op)
{
	json_t *args = json_array();

	for (const struct arg *arg = op->args; arg->name; arg++) {
		auto_text initial = { 0 }, values = { 0 };

		if (arg->type != ARG_HANDLE)
			print_default(arg, &initial);
		print_values(arg, &values);
		json_array_append_new(args, json_pack("{s:s, s:b, s:s*, s:s}", "name", arg->name,
						      "positional", is_needed(arg), "default",
						      initial.data, "values", values.data));
	}

	json_auto_t *json = json_pack("{s:i, s:s, s:s, s:o, s:s*}", "format", JSON_FORMAT, "op",
				      op->name, "family", op->family->name, "args", args, "makes",
				      op_gives_handle(op) ? op->makes->name : NULL);

	result_print_json(json);
}

static int run(int argc, char **argv)
{
	auto_options options = options_parse(&usage, argc, argv, NULL);
	const struct names *named = &options.inputs;

	for (size_t i = 0; i < named->count; i++) {
		if (op_find(named->at[i]) < 0) {
			notice("'%s' is not an op; 'rxefuzz ops' lists them", named->at[i]);
			return EXIT_USAGE;
		}
	}
	for (size_t i = 0; i < op_count(); i++) {
		if (named->count && !names_contain(named, op_at(i)->name))
			continue;
		if (options.json)
			print_op_json(op_at(i));
		else
			print_op(op_at(i), named->count);
	}
	return EXIT_CLEAN;
}

COMMAND("ops", run, "List the ops with their arguments and defaults");
