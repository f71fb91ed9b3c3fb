/* An oracle counts things of one sort. Each registers itself from its own file. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "wire/wire.h"

enum oracle_trait {
	/* What it counts can outlive the process, and the agent can count it. */
	ORACLE_KERNEL = BIT(0),
	/* Closing a context or a channel takes these along, so they are counted before that. */
	ORACLE_EARLY = BIT(1),
	/* Every live object holds some of these, so they count only once the process is gone. */
	ORACLE_PAST_EXIT = BIT(2),
	/* It knows where its things came from, and is asked only at the end of a scenario. */
	ORACLE_LATE = BIT(3),
	/* A guest in which it cannot start is of no use. */
	ORACLE_NEEDED = BIT(4),
};

struct census {
	struct item *items;
	size_t count;
};

#define auto_census AUTO(census_free) struct census

struct oracle {
	const char *name;
	unsigned int traits;
	/* Once, in the agent. May be NULL. -EOPNOTSUPP if it is for another driver. */
	int (*start)(struct error *error);
	/* Runs after every iteration, so it is cheap. Equal counts give equal digests. */
	uint64_t (*digest)(void);
	/* Lists each thing under a key that is its own for as long as it lives. */
	void (*list)(struct census *census);
	/* For ORACLE_LATE, in place of list. */
	void (*report)(struct report *report);
};

#define ORACLE(oracle_name, ...)                                                                 \
	static const struct oracle oracle_name##_oracle = { .name = #oracle_name, __VA_ARGS__ }; \
	REGISTER(rxefuzz_oracles, struct oracle, oracle_name##_oracle)

void census_add(struct census *census, const char *resource, uint64_t key, const char *what);
/* For things that have only a count: any of them is as good as another. */
void census_add_counted(struct census *census, const char *resource, uint64_t key, const char *what,
			int64_t count);
bool census_contains(const struct census *census, uint64_t key);
void census_free(struct census *census);

/* Says in @hello which cannot work on this kernel, and why. */
int oracles_start(struct hello *hello, struct error *error);
/* Lists one more in @hello: an oracle that counts nothing, and that the agent asks itself. */
void oracles_announce(struct hello *hello, const char *name, const char *obstacle);
/* Frees the symbols and types, megabytes that would slow every fork. */
void oracles_finish_start(void);
/* Names the process whose references are counted: oneself, a child that has exited, or 0. */
void oracles_watch(pid_t pid);
pid_t oracles_watched(void);
/* Blinds the oracle of this name in this process, so that a test can show `doctor` noticing. */
void oracles_blind(const char *name);
/* These cover the oracles that have all of @traits. A census is sorted by key. */
uint64_t oracles_digest(unsigned int traits);
struct census oracles_census(unsigned int traits);
void oracles_report_late(struct report *report);
/* Each oracle's own digest, in the order of hello's list. */
void oracles_each_digest(uint64_t digests[MOST_ORACLES]);
