/* Generates, mutates and crosses whole scenarios for the engines. Handles stay valid. */
#pragma once

#include "host/generate/generate.h"

/* Long inputs cost more than they find. */
#define MOST_FUZZED_CALLS 96

struct scenario scenario_generate(struct generator *generator);
/* A recipe as it is written. With @evenly, each is as likely as any other. */
struct scenario scenario_from_recipe(struct generator *generator, bool evenly);
void scenario_mutate(struct generator *generator, struct scenario *scenario);
/* Keeps the calls that take long, most of which scenario_mutate() removes. */
void scenario_mutate_costly(struct generator *generator, struct scenario *scenario);
/* Interleaves the calls of @other with those of @scenario. */
void scenario_cross(struct generator *generator, struct scenario *scenario,
		    const struct scenario *other);
/* Removes what @generator would never write: disallowed ops, timeouts, and unsupported faults. */
void scenario_tame(const struct generator *generator, struct scenario *scenario);
/* From call @at on, keeps the kernel's queued work from running, except while a call waits. */
void scenario_hold_kernel_work(const struct generator *generator, struct scenario *scenario,
			       size_t at);
/* Whether @op needs a fresh process or new devices, and --focus does not name its family. */
bool generator_finds_costly(const struct generator *generator, const struct op *op);
/* Makes it run in a warm process: always if costly inputs have had their time, else mostly. */
void scenario_make_cheaper(struct generator *generator, struct scenario *scenario);
