/* The oracles that look at the guest's state. Each registers itself from its own file. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "wire/wire.h"

#define USE_DEBUG_PROFILE "; use 'rxefuzz kernel build --profile debug'"

enum oracle_trait {
	/* The oracle's items can outlive the process, and the agent can count them. */
	ORACLE_KERNEL = BIT(0),
	/* Closing a context or a channel frees the items, so they are counted before that. */
	ORACLE_EARLY = BIT(1),
	/* Every live object holds such items, so they are leaks only once the process is gone. */
	ORACLE_PAST_EXIT = BIT(2),
	/* The oracle knows each item's origin itself, and is asked only when a scenario ends. */
	ORACLE_LATE = BIT(3),
};

struct census {
	struct item *items;
	size_t count;
};

#define auto_census AUTO(census_free) struct census

struct oracle {
	const char *name;
	unsigned int traits;
	/* Once, in the agent. May be NULL. -EOPNOTSUPP means off, and any other error broken. */
	int (*start)(struct error *error);
	/* Runs after every iteration. Equal counts give equal digests. NULL if nothing is counted.
	 */
	uint64_t (*digest)(void);
	/* Lists each item under a key that is unique for as long as the item lives. */
	void (*list)(struct census *census);
	/* For ORACLE_LATE, in place of list. */
	void (*report)(struct report *report);
};

#define ORACLE(oracle_name, ...)                                                                 \
	static const struct oracle oracle_name##_oracle = { .name = #oracle_name, __VA_ARGS__ }; \
	REGISTER(rxefuzz_oracles, struct oracle, oracle_name##_oracle)

void census_add(struct census *census, const char *resource, uint64_t key, const char *what);
/* For items that cannot be told apart, such as references. */
void census_add_counted(struct census *census, const char *resource, uint64_t key, const char *what,
			int64_t count);
bool census_contains(const struct census *census, uint64_t key);
void census_free(struct census *census);

/* Starts each oracle, and says in @hello which could not start, and why. */
int oracles_start(struct hello *hello, struct error *error);
/* Records the outcome of an oracle's start. @err is as for struct oracle's start. */
void oracles_announce(struct hello *hello, enum oracle_id oracle, int err,
		      const struct error *error);
/* For an oracle's start: tells the host where a word of the kernel is that a proof may change. */
void oracles_offer_target(enum proof_target target, uint64_t address);
/* @mask has a bit for each enum oracle_id. It holds for this process and its later children. */
void oracles_switch_off(uint32_t mask);
bool oracle_is_on(enum oracle_id oracle);
/* Names the process whose references are counted: the caller, a child that has exited, or 0. */
void oracles_watch(pid_t pid);
pid_t oracles_watched(void);
/* These cover the oracles that have all of @traits. A census is sorted by key. */
uint64_t oracles_digest(unsigned int traits);
struct census oracles_census(unsigned int traits);
void oracles_report_late(struct report *report);
/* Each oracle's own digest, by enum oracle_id. */
void oracles_each_digest(uint64_t digests[MOST_ORACLES]);
