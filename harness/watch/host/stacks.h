/* Symbolizes the call stacks (sites) that watched processes report, using the host's files. */
#pragma once

#include <jansson.h>

#include "base/file.h"

struct frame {
	/* Empty if the address has no symbol. */
	char function[96];
	/* The file name of the program, library or script. */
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
	/* A tsearch() tree, keyed by site. */
	void *sites;
	struct stack_module *modules;
	size_t module_count;
};

/* Stores a site's frames. @text is the text of its EVENT_SITE. */
void stacks_learn(struct stacks *stacks, uint64_t site, const char *text);
/* Returns an empty stack if the site is unknown. */
const struct stack *stacks_get(struct stacks *stacks, uint64_t site);
void stacks_free(struct stacks *stacks);

/* Names the program's innermost frame, by its function or else its file; "" if there is none. */
const char *stack_caller_name(const struct stack *stack);
/* The innermost or the outermost function of rdma-core that has a name; "" if none has. */
const char *stack_library_function(const struct stack *stack, bool innermost);
/* Appends the names of the innermost callers, which stay the same when the program is rebuilt. */
void stack_add_cause(const struct stack *stack, struct text *cause);
json_t *stack_json(const struct stack *stack);
/* Orders stacks the same way in every run, and mostly in source order. */
int stack_compare(const struct stack *one, const struct stack *other);
