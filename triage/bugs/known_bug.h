/* A known bug is a scenario. Its comments may widen what counts as its trigger and symptoms. */
#pragma once

#include "triage/bugs/trigger.h"

/* Whether the scenario gives its finding on the kernel and rdma-core under test. */
enum presence {
	PRESENCE_UNTRIED,
	PRESENCE_PRESENT,
	PRESENCE_FIXED,
	/* The scenario cannot be run here, or proves nothing. */
	PRESENCE_UNTESTED,
};

struct known_bug {
	char *path;
	/* The file's name without its ending, as docs/bugs.md has it. */
	char *name;
	/* The `bug` of its findings if it ships with rxefuzz; else a hash of its text. */
	char key[FINDING_ID_LENGTH + 1];
	uint64_t text_hash;
	struct scenario scenario;
	/* Any one will do. With none in the comments, the scenario's first run supplies one. */
	struct trigger *triggers;
	size_t trigger_count;
	/* Patterns for titles, supplied in the same way. */
	struct names symptoms;
	/* If there are any, all that a finding has leaked must fit one of these patterns. */
	struct names leaks;
	bool needs_siw, needs_guard_heap;
	bool is_shipped;
	/* Set if the user's list accepts it; may be empty. */
	char *reason;

	enum presence presence;
	/* This process ran the scenario itself, and did not only read the cache. */
	bool was_run;
};

/* Errors name the file and the line. */
int known_bug_load(const char *path, struct known_bug *bug, struct error *error);
void known_bug_free(struct known_bug *bug);
/* Supplies what the comments left out, from the titles and the faults of its own findings. */
void known_bug_learn(struct known_bug *bug, const json_t *titles, const json_t *faults);

bool known_bug_may_be_present(const struct known_bug *bug);
bool known_bug_hangs(const struct known_bug *bug);
bool known_bug_has_symptom(const struct known_bug *bug, const struct finding *finding);
bool known_bug_is_triggered(const struct known_bug *bug, const struct sighting *sighting);
/* Takes all its triggers out of @scenario, as trigger_defuse() does. */
bool known_bug_defuse(const struct known_bug *bug, struct scenario *scenario, const json_t *faults);
