/* A trigger: the calls, arguments and fault site without which a bug goes away. */
#pragma once

#include "base/names.h"
#include "triage/judge/finding.h"
#include "wire/report.h"

#define NO_OBJECT (-1)

/* What a condition is about. All but the first are written as if they were arguments. */
enum subject {
	SUBJECT_ARGUMENT,
	SUBJECT_RESULT,
	SUBJECT_STICKY,
	SUBJECT_RETRY,
};

/* What one argument must be. Patterns are globs, with '|' between alternatives. */
struct condition {
	enum subject subject;
	/* The argument's name, or NULL for the handle at @position. */
	char *arg;
	size_t position;
	/* Either a pattern for the printed value, or one of the trigger's objects. */
	char *values;
	int object;
	bool is_negated;
};

struct trigger_step {
	/* For each op, whether the step takes it. */
	bool *ops;
	struct condition *conditions;
	size_t condition_count;
	/* A pattern for the kind, the site or a frame of the call's fault; NULL needs none. */
	char *fault;
	/* The object that the call makes, or NO_OBJECT. */
	int made;
	/* No such call may come between the steps on either side of this one. */
	bool is_absent;
};

struct trigger {
	struct trigger_step *steps;
	size_t count;
	/* The names of its objects. */
	struct names objects;
	/* It nearly always sets the bug off, so a generator does well to avoid it. */
	bool is_sure;
};

/* An input, and what is known of a run of it. */
struct sighting {
	/* NULL for a watched program whose calls were not recorded. */
	const struct scenario *scenario;
	/* NULL if the results of the calls are not at hand. */
	const struct report *report;
	/* The faults that fired, as in a finding's "faults". */
	const json_t *faults;
};

/* Reads the syntax that docs/known.md describes. The error names only the cause. */
int trigger_parse(const char *text, struct trigger *trigger, struct error *error);
/* The trigger that has all of a minimal scenario's calls, arguments and fault sites. */
struct trigger trigger_of(const struct sighting *minimal);
void trigger_free(struct trigger *trigger);

bool trigger_is_in(const struct trigger *trigger, const struct sighting *sighting);
/*
 * Takes every occurrence of the trigger out of @scenario, by removing its fault or else its last
 * call. @faults are those of a run of it. Returns false if there was none.
 */
bool trigger_defuse(const struct trigger *trigger, struct scenario *scenario, const json_t *faults);
/* Whether @text matches one of the globs in @patterns. */
bool pattern_matches(const char *patterns, const char *text);
/*
 * The same for something that has a stack, where a glob may go on with ": " and one for all the
 * frames. That part is passed over if @stack is NULL.
 */
bool pattern_matches_with_stack(const char *patterns, const char *text, const json_t *stack);
