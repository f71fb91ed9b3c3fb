/* The sites that watched processes have told of, with names and lines from the host's files. */
#pragma once

#include <jansson.h>

#include "base/file.h"

struct frame {
	/* Empty if it has no symbol. */
	char function[96];
	/* The file name of its program, library or script. */
	char module[64];
	/* Such as "setup (server.c:12)" or "rping+0x3a1f". */
	char text[224];
	uint64_t offset;
};

struct stack {
	/* Innermost first. */
	struct frame *at;
	size_t count;
};

struct stack_module;

/* Starts as { 0 }, and serves any number of runs. */
struct stacks {
	/* A tree of tsearch(). */
	void *sites;
	struct stack_module *modules;
	size_t module_count;
};

/* @text is that of an EVENT_SITE. */
void stacks_learn(struct stacks *stacks, uint64_t site, const char *text);
/* Empty if the site is not known. */
const struct stack *stacks_get(struct stacks *stacks, uint64_t site);
void stacks_free(struct stacks *stacks);

/* The innermost function, or else module, that is not rdma-core's or the system's; or "". */
const char *stack_caller_name(const struct stack *stack);
/* The innermost or the outermost function of rdma-core that has a name; "" if none has. */
const char *stack_library_function(const struct stack *stack, bool innermost);
/* Adds what tells this place from others in a way that outlasts edits and builds. */
void stack_add_cause(const struct stack *stack, struct text *cause);
json_t *stack_json(const struct stack *stack);
/* An order that is the same from run to run, and mostly that of the source. */
int stack_compare(const struct stack *one, const struct stack *other);
