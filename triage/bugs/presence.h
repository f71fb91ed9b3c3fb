/* Finds out whether a known bug is in the stack under test, once for each stack. */
#pragma once

#include "triage/bugs/known.h"
#include "triage/judge/runner.h"

/* One kernel with one rdma-core. */
struct rdma_stack {
	struct runner *runner;
	/* Changes with the kernel, rdma-core, the device and rxefuzz itself. */
	uint64_t key;
	bool siw;
	/* One run in a guest of its own, with --guard-heap. */
	int (*run_guarded)(struct rdma_stack *stack, const struct scenario *scenario,
			   struct verdict *verdict, struct error *error);
};

/* The cached answer to a question about the stack, or NULL. The caller owns it. */
json_t *stack_recall(uint64_t stack_key, uint64_t question);
/* A cache that cannot be written only costs time, so this does not fail. */
void stack_remember(uint64_t stack_key, uint64_t question, const json_t *answer);

/* Sets each bug's presence from the cache. */
void presence_recall(struct known *known, uint64_t stack_key);
/* Runs the bug's scenario, and caches the result. Fails only if nothing could be run. */
int presence_try(struct known_bug *bug, struct rdma_stack *stack, struct error *error);
/* Takes a run of the bug's own scenario as the proof, if that gave its finding. */
void presence_note(struct known_bug *bug, const struct rdma_stack *stack,
		   const struct scenario *scenario, const struct verdict *verdict);
/* The paths of the accepted scenarios that have this presence. */
json_t *presence_list(const struct known *known, enum presence presence);
