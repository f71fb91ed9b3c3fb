/* The texts that a reproducer is put together from. The build cuts them out of the ops and the kit.
 */
#pragma once

#include "base/util.h"

/* Beside an op's arguments, a piece can name its two outputs. */
#define YIELDS_INDEX 30
#define TELLS_INDEX 31

/* One part of a condition. A list ends in TEST_END. */
struct test {
	enum test_type {
		TEST_END,
		/* Only the running program knows. */
		TEST_OPEN,
		TEST_EQUALS,
		TEST_HAS_BITS,
	} type;
	bool is_negated;
	int arg;
	int64_t value;
};

/* A list ends in PIECE_END. */
struct piece {
	enum piece_type {
		PIECE_END,
		PIECE_TEXT,
		/* The name in @text, which needs the definition @index. */
		PIECE_NAME,
		PIECE_LIBRDMACM,
		/* Argument @index, or an output. */
		PIECE_ARG,
		/* @inner sets a member to that argument, and says nothing if that is zero. */
		PIECE_FIELD,
		/* That argument as a socket address with the port @inner, or its length. */
		PIECE_ADDRESS,
		PIECE_ADDRESS_LENGTH,
		/* @inner is needed only while a PIECE_READ of the same @index remains. */
		PIECE_WRITE,
		PIECE_READ,
		/* @then or @otherwise if the arguments decide the tests; else @inner. */
		PIECE_CHOICE,
		/* @inner was a block, and loses one indent. */
		PIECE_UNWRAPPED,
	} type;
	const char *text;
	int index;
	/* Of an argument: any value can stand here without a warning. */
	bool stands_alone;
	/* Of a choice: one test is enough, and @then returns, so that the rest of the list is dead.
	 */
	bool needs_any, then_returns;
	const struct test *tests;
	const struct piece *inner, *then, *otherwise;
};

struct definition_text {
	const struct piece *text;
	/* Of a function. */
	const struct piece *prototype;
	/* With a space before and after each. */
	const char *headers;
	/* The shorter definition that takes its place in a plain program, or -1. */
	int plain_twin;
};

/* A name that the text of a scenario's calls may use. */
struct defined_name {
	const char *name;
	int definition;
	bool is_kit, is_tag;
};

struct op_text {
	const struct piece *body;
	/* The body's one call or member, if that is all there is. */
	const struct piece *expression;
	const char *yields, *tells, *headers;
	bool is_void;
};

/* A system call that can be failed, as its row in inject/syscall.c has it. */
struct wrapper_text {
	const char *name, *head, *failure, *arguments;
};

extern const struct definition_text definition_texts[];
/* Indexed like the ops. */
extern const struct op_text op_texts[];
/* These two end in { 0 }. */
extern const struct defined_name defined_names[];
extern const struct wrapper_text wrapper_texts[];
/* With a space before and after each: the wrappers' headers, and every name that is called or
 * defined. */
extern const char wrapper_headers[], reserved_names[];
