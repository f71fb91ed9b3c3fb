#include "scenario/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/version.h"
#include "scenario/lines.h"
#include "scenario/parse_fault.h"
#include "scenario/scope.h"
#include "scenario/value.h"

struct parser {
	struct lexer lexer;
	struct scenario *scenario;
	struct scope *scope;
};

static int resolve_handle(struct parser *parser, const struct arg *arg, const char *name,
			  int64_t *handle)
{
	*handle = scope_find(parser->scope, name);
	if (*handle == NO_HANDLE && word_is_null(name))
		return arg->optional ? 0 :
				       lexer_fail(&parser->lexer, "%s cannot be %s; give a handle",
						  arg->name, name);
	if (*handle == NO_HANDLE) {
		struct suggestion suggestion = { .typed = name };

		for (size_t i = 0; i < parser->scenario->count; i++)
			if (parser->scenario->calls[i].name[0])
				suggestion_offer(&suggestion, parser->scenario->calls[i].name);
		return lexer_fail(&parser->lexer, "'%s' is not defined%s", name,
				  suggestion_hint(&suggestion));
	}

	const struct call *maker = &parser->scenario->calls[*handle];

	if (arg->kind && call_op(maker)->makes != arg->kind)
		return lexer_fail(&parser->lexer, "%s must be a %s, but '%s' is the %s of line %u",
				  arg->name, arg->kind->name, name, call_op(maker)->makes->name,
				  maker->line);
	return 0;
}

static int unknown_arg(struct parser *parser, const struct op *op, const char *name)
{
	auto_text known = { 0 };

	for (size_t i = 0; op->args[i].name; i++)
		text_printf(&known, "%s%s", i ? ", " : "", op->args[i].name);
	return lexer_fail(&parser->lexer, "there is no argument '%s'; it takes %s", name,
			  known.length ? known.data : "none");
}

static int parse_named(struct parser *parser, struct call *call, const char *name, bool *given)
{
	int index = op_find_arg(call_op(call), name);
	struct word word;

	if (index < 0)
		return unknown_arg(parser, call_op(call), name);
	if (given[index])
		return lexer_fail(&parser->lexer, "%s is given twice", name);
	given[index] = true;

	const struct arg *arg = &call_op(call)->args[index];

	if (arg->type != ARG_HANDLE)
		return value_parse(&parser->lexer, arg, &call->args[index]);
	return lexer_word(&parser->lexer, "a handle", &word) ?:
		       resolve_handle(parser, arg, word.text, &call->args[index]);
}

/* The first handle that goes by position and that the line has not given, or -1. */
static int next_positional(const struct op *op, const bool *given)
{
	for (int i = 0; op->args[i].name; i++)
		if (arg_is_positional(&op->args[i]) && !given[i])
			return i;
	return -1;
}

static int parse_arg(struct parser *parser, struct call *call, bool *given)
{
	struct word word;
	int err = lexer_word(&parser->lexer, "an argument or ')'", &word);

	if (err)
		return err;
	if (lexer_take(&parser->lexer, '='))
		return parse_named(parser, call, word.text, given);

	int index = next_positional(call_op(call), given);

	if (index < 0)
		return lexer_fail(&parser->lexer,
				  "'%s' needs a name, as in name=value; 'rxefuzz ops' lists them",
				  word.text);
	given[index] = true;
	return resolve_handle(parser, &call_op(call)->args[index], word.text, &call->args[index]);
}

static int parse_args(struct parser *parser, struct call *call)
{
	bool given[MAX_ARGS] = { false };

	if (!lexer_take(&parser->lexer, '('))
		return lexer_unexpected(&parser->lexer, "'('");
	for (bool separated = true; !lexer_take(&parser->lexer, ')');
	     separated = lexer_take(&parser->lexer, ',')) {
		int err = separated ? parse_arg(parser, call, given) :
				      lexer_unexpected(&parser->lexer, "',' or ')'");

		if (err)
			return err;
	}

	int missing = next_positional(call_op(call), given);

	if (missing >= 0 && !call_op(call)->args[missing].optional)
		return lexer_fail(&parser->lexer, "the handle %s is missing",
				  call_op(call)->args[missing].name);
	return 0;
}

static int parse_faults(struct lexer *lexer, struct call *call)
{
	static const char wanted[] = "fail(...) or the end of the line";

	while (!lexer_done(lexer)) {
		struct lexer before = *lexer;
		struct word word;

		if (lexer_take(lexer, ';'))
			return lexer_done(lexer) ?
				       0 :
				       lexer_fail(
					       lexer,
					       "there is more after the ';'; write one call a line");
		if (lexer_word(lexer, wanted, &word) || !streq(word.text, "fail") ||
		    !lexer_take(lexer, '('))
			return lexer_unexpected(&before, wanted);
		if (call->fault_count == MAX_FAULTS)
			return lexer_fail(lexer, "a call takes at most %d faults", MAX_FAULTS);

		int err = fault_parse(lexer, &call->faults[call->fault_count++]);

		if (err)
			return err;
	}
	return 0;
}

static int check_name(struct parser *parser, const struct call *call)
{
	int64_t earlier = scope_find(parser->scope, call->name);

	if (!isalpha((unsigned char)call->name[0]) && call->name[0] != '_')
		return lexer_fail(&parser->lexer, "'%s' cannot be a name; start it with a letter",
				  call->name);
	if (!op_gives_handle(call_op(call)))
		return lexer_fail(&parser->lexer, "it gives no handle to assign to '%s'",
				  call->name);
	if (earlier != NO_HANDLE && !parser->scope->ended[earlier])
		return lexer_fail(
			&parser->lexer,
			"'%s' still holds the object of line %u; release it or use another name",
			call->name, parser->scenario->calls[earlier].line);
	return 0;
}

static int unknown_op(struct lexer *lexer, const char *name)
{
	struct suggestion suggestion = { .typed = name };

	if (starts_with(name, "3D"))
		return lexer_fail(lexer,
				  "'=3D' is a mail's quoted-printable; save the decoded text");
	for (size_t i = 0; i < op_count(); i++)
		suggestion_offer(&suggestion, op_at(i)->name);
	if (!suggestion.best && !lexer_take(lexer, '('))
		return lexer_fail(
			lexer,
			"'%s' is not an op, and no '(' follows; if this line is a remark, start it with '#'",
			name);
	return lexer_fail(lexer, "'%s' is not an op%s; 'rxefuzz ops' lists them", name,
			  suggestion_hint(&suggestion));
}

static int parse_call(struct parser *parser, const char *name, const char *op_name)
{
	struct scenario *scenario = parser->scenario;
	int op = op_find(op_name);

	if (op < 0)
		return unknown_op(&parser->lexer, op_name);
	if (scenario->count == MAX_CALLS)
		return lexer_fail(&parser->lexer, "a scenario holds at most %d calls", MAX_CALLS);

	struct call call = call_new((size_t)op);

	call.line = parser->lexer.line;
	SET_TEXT(call.name, "%s", name);
	parser->lexer.op = call_op(&call)->name;

	int err = parse_args(parser, &call) ?: parse_faults(&parser->lexer, &call);

	if (!err && *name)
		err = check_name(parser, &call);
	if (err)
		return err;
	if (*name)
		scope_bind(parser->scope, name, scenario->count);
	*APPEND(scenario->calls, scenario->count) = call;
	scope_advance(parser->scope, scenario, scenario->count - 1);
	return 0;
}

static int parse_format(struct lexer *lexer)
{
	const struct arg arg = { .name = "format", .type = ARG_RANGE, .least = 1, .most = 9999 };
	int64_t format = 0;
	int err = value_parse(lexer, &arg, &format);

	if (!err && format > SCENARIO_FORMAT)
		return lexer_fail(lexer,
				  "this is scenario format %" PRId64
				  ", and this rxefuzz reads up to format %d; use a newer rxefuzz",
				  format, SCENARIO_FORMAT);
	return err || lexer_done(lexer) ? err : lexer_unexpected(lexer, "the end of the line");
}

static int parse_line(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	struct word first, second;
	int err = lexer_word(lexer, "a call", &first);

	if (err)
		return err;
	if (lexer_take(lexer, '='))
		return lexer_word(lexer, "an op", &second) ?:
			       parse_call(parser, first.text, second.text);
	return streq(first.text, "format") ? parse_format(lexer) :
					     parse_call(parser, "", first.text);
}

static int parse_lines(struct parser *parser, const struct text *text)
{
	struct lexer *lexer = &parser->lexer;
	auto_lines lines = lines_open(lexer->file, text, lexer->error);
	auto_text call = { 0 };

	for (;;) {
		int err = lines_next(&lines, &call, &lexer->line);

		if (err || !lexer->line)
			return err;
		lexer->op = NULL;
		lexer->at = call.data;
		lexer->end = call.data + call.length;
		err = parse_line(parser);
		if (err)
			return err;
	}
}

static int too_large(const char *file, struct error *error)
{
	return error_set(error, -EINVAL, "%s: a scenario holds at most 1 MiB", file);
}

int scenario_parse(const char *file, const char *bytes, size_t length, struct scenario *scenario,
		   struct error *error)
{
	*scenario = (struct scenario){ 0 };
	if (length > MAX_SCENARIO_BYTES)
		return too_large(file, error);

	auto_text text = { 0 };
	/* No call is shorter than four bytes. */
	auto_scope scope = scope_new(MIN(length / 4 + 1, MAX_CALLS));
	struct parser parser = { { .file = file, .error = error }, scenario, &scope };

	text_add(&text, bytes, length);

	int err = text_to_utf8(&text, file, error) ?: parse_lines(&parser, &text);

	if (err)
		scenario_free(scenario);
	return err;
}

int scenario_load(const char *path, struct scenario *scenario, struct error *error)
{
	auto_text text = { 0 };
	int err = file_read(path, MAX_SCENARIO_BYTES, &text, error);

	if (err)
		return err == -EFBIG ? too_large(path, error) : err;
	return scenario_parse(path, text_str(&text), text.length, scenario, error);
}
