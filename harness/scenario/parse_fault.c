#include "scenario/parse_fault.h"

#include <errno.h>

#include "scenario/value.h"

static int parse_target(struct lexer *lexer, enum fault_kind kind, struct fault *fault)
{
	const struct fault_type *type = &fault_types[kind];
	const struct arg arg = {
		.name = type->name,
		.type = type->targets ? ARG_CHOICE : ARG_RANGE,
		.least = 1,
		.most = MAX_FAULT_POINT,
		.constants = type->targets,
	};
	int64_t target = 0;

	if (fault->target)
		return lexer_fail(lexer, "one fail() holds one fault; write a second fail()");

	int err = value_parse(lexer, &arg, &target);

	fault->kind = (uint8_t)kind;
	fault->target = (uint32_t)target;
	return err;
}

static int parse_switch(struct lexer *lexer, const char *name, uint8_t *on)
{
	const struct arg arg = { .name = name, .type = ARG_RANGE, .most = 1 };
	int64_t value = 0;
	int err = value_parse(lexer, &arg, &value);

	*on = (uint8_t)value;
	return err;
}

static int parse_errno(struct lexer *lexer, struct fault *fault)
{
	struct word word;
	int64_t number;
	int err = lexer_word(lexer, "an errno", &word);

	if (err)
		return err;
	if (word_number(&word, &number) == 0 && number > 0 && number < 4096)
		SET_TEXT(word.text, "%s", strerrorname_np((int)number) ?: "?");
	fault->error = (uint16_t)errno_by_name(word.text);
	if (!fault->error)
		return lexer_fail(lexer, "'%s' is not the name of an errno", word.text);
	return 0;
}

static int parse_site(struct lexer *lexer, struct fault *fault)
{
	struct word word;
	int err = lexer_word(lexer, "a function's name", &word);

	if (err)
		return err;
	if (!fault_set_site(fault, word.text))
		return lexer_fail(lexer, "'%s' is not the name of a function", word.text);
	return 0;
}

static int parse_setting(struct lexer *lexer, struct fault *fault)
{
	struct word key;
	int err = lexer_word(lexer, "a fault, such as alloc=1", &key);

	if (err)
		return err;
	if (!lexer_take(lexer, '='))
		return lexer_unexpected(lexer, "'='");
	if (streq(key.text, "errno"))
		return parse_errno(lexer, fault);
	if (streq(key.text, "in"))
		return parse_site(lexer, fault);
	if (streq(key.text, "sticky"))
		return parse_switch(lexer, key.text, &fault->sticky);
	if (streq(key.text, "retry"))
		return parse_switch(lexer, key.text, &fault->retry);

	auto_text known = { 0 };

	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
		if (streq(key.text, fault_types[kind].name))
			return parse_target(lexer, kind, fault);
		text_printf(&known, "%s, ", fault_types[kind].name);
	}
	return lexer_fail(lexer, "fail() has no '%s'; it takes %sin, errno, sticky and retry",
			  key.text, known.data);
}

int fault_parse(struct lexer *lexer, struct fault *fault)
{
	*fault = (struct fault){ 0 };
	do {
		int err = parse_setting(lexer, fault);

		if (err)
			return err;
	} while (lexer_take(lexer, ','));
	if (!lexer_take(lexer, ')'))
		return lexer_unexpected(lexer, "',' or ')'");

	const struct fault_type *type = &fault_types[fault->kind];

	if (!fault->target)
		return lexer_fail(lexer, "fail() names no fault; add one, such as alloc=1");
	if (fault->error && !type->takes_errno)
		return lexer_fail(lexer, "errno goes with syscall, not with %s", type->name);
	if ((fault->retry || *fault->site) && type->targets)
		return lexer_fail(lexer, "%s does not go with %s", fault->retry ? "retry" : "in",
				  type->name);
	if ((fault->retry || fault->sticky) && type->stops)
		return lexer_fail(lexer, "%s does not go with %s",
				  fault->retry ? "retry" : "sticky", type->name);
	if (type->takes_errno && !fault->error)
		fault->error = ENOMEM;
	return 0;
}
