/* What is known: the user's --known list, and the real bugs that ship with rxefuzz. */
#pragma once

#include "base/file.h"
#include "triage/bugs/known_bug.h"

#define KNOWN_LIST "list.txt"
/* For path_own_program(). */
#define KNOWN_SHIPPED_LIST "corpus/known/" KNOWN_LIST

struct known {
	/* The list's lines that name an id, a title or a bug's key. */
	struct names lines;
	/* The shipped bugs, then the further scenarios of the list. */
	struct known_bug *bugs;
	size_t bug_count;
	/* The stack that their presence is about. */
	uint64_t stack_key;
};

#define auto_known AUTO(known_free) struct known

/* A folder stands for its KNOWN_LIST. With a NULL @path nothing is accepted. */
int known_load(const char *path, struct known *known, struct error *error);
void known_free(struct known *known);
/* Whether a line accepts the finding, whatever its input. */
bool known_names(const struct known *known, const struct finding *finding);
/* Whether an accepted scenario has that symptom. Only a trigger can tell if it is that bug. */
bool known_accepts_symptom(const struct known *known, const struct finding *finding);
/*
 * Whether the finding, met in @scenario, has the bug's trigger and one of its symptoms.
 * @scenario and @report may be NULL, as in struct sighting.
 */
bool known_bug_fits(const struct known_bug *bug, const struct scenario *scenario,
		    const struct report *report, const struct finding *finding);
/* Records in the finding whether it is that bug, so that no later reader has to guess. */
void known_bug_settle(const struct known_bug *bug, struct finding *finding, bool is_it);
bool known_bug_is_settled(const struct known_bug *bug, const struct finding *finding);
/*
 * Gives the finding the key of the shipped bug that it is, and marks it if the list accepts it.
 * Runs nothing: a bug counts as present unless it is known not to be. Returns the bug, or NULL.
 */
struct known_bug *known_recognise(const struct known *known, const struct scenario *scenario,
				  const struct report *report, struct finding *finding);
