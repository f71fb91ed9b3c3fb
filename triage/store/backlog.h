/*
 * The triage that a work folder still needs. Each finding names its next step in its own
 * file, so nothing is lost when a campaign ends, and the next one carries on.
 */
#pragma once

#include "base/file.h"
#include "triage/judge/finding.h"

enum triage_step {
	TRIAGE_DONE,
	TRIAGE_CONFIRM,
	TRIAGE_MINIMIZE,
	TRIAGE_EXPORT,
};

enum triage_step finding_next_step(const struct finding *finding);
void finding_set_next_step(struct finding *finding, enum triage_step step);

/* Whether it was met on the kernel and rdma-core of @setup, and with the same options. */
bool finding_has_setup(const struct finding *finding, const json_t *setup);

struct backlog {
	const char *work;
	/* These are confirmed, and get no more time than that. */
	const struct names *known;
	/* Findings of any other are left to a campaign that has it. NULL takes all. */
	json_t *setup;
	/* Set to put all confirming before the rest. */
	bool confirms_first;
	/* Folders that need not be read again. */
	struct names passed;
};

/* Lower is sooner: what is cheap goes first, and a finding is finished before the next. */
unsigned int backlog_turn(const struct backlog *backlog, const struct finding *finding);

struct chore {
	char *dir;
	struct findings holder;
	struct finding *finding;
};

#define auto_chore AUTO(chore_free) struct chore

/* The chore whose turn it is; its finding is NULL if none waits. @waiting may be NULL. */
struct chore backlog_next(struct backlog *backlog, size_t *waiting);
/* Whether any candidate waits to be confirmed. */
bool backlog_has_candidates(const char *work);
void chore_free(struct chore *chore);
