/* The ways in which a program can see a bug without any of rxefuzz's oracles. */
#pragma once

#include "triage/judge/finding.h"
#include "wire/resource.h"

enum check_method {
	/* The calls return, nothing crashes, and no call breaks its promise. */
	CHECK_SURVIVAL,
	/* A count grows with each round, in one process or with a process for each. */
	CHECK_GROWTH,
	CHECK_GROWTH_PAST_EXIT,
	/* After one round a count is above that of a process that only warmed up. */
	CHECK_LEFTOVER,
	/* After many faults a call fails without one. */
	CHECK_WEAR,
	CHECK_KERNEL_LOG,
	CHECK_UNLOAD,
	CHECK_KMEMLEAK,
	/* A device's management QP is in the error state. */
	CHECK_MANAGEMENT,
};

struct check {
	enum check_method method;
	const struct gauge *gauge;
	/* For kmemleak: the allocating function. */
	char function[72];
	/* The text that the program prints when it has seen this bug. */
	const char *sign;
	/* The program is as short as a person would write it: one process, and the one check. */
	bool is_plain;
	bool prefers_probe;
	/* It brings its own guarded allocator, though the finding came without one. */
	bool guards_heap;
	/* The bug may need several attempts. */
	bool repeats;
};

struct checks {
	struct check *at;
	size_t count;
};

/* The checks that may show @finding, likeliest first; at least one. @finding may be NULL. */
struct checks checks_for(const struct finding *finding, const struct scenario *scenario,
			 const struct report *report);
