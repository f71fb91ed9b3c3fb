/* The calls that a run of a scenario really made, in order, with the executor's releases. */
#pragma once

#include "wire/report.h"

enum outcome {
	OUTCOME_OK,
	OUTCOME_FAILED,
	/* The call crashed or blocked, or the executor did not report its result. */
	OUTCOME_OPEN,
};

struct transcript_entry {
	struct call call;
	/* The scenario's call: this one, or the one whose object this releases. */
	size_t index;
	bool is_own_line;
	enum outcome outcome;
	enum breach breach;
	/* The call failed on its fault, and was repeated without the fault. */
	bool is_retried;
};

struct transcript {
	const struct scenario *scenario;
	const struct report *report;
	struct transcript_entry *calls;
	size_t count;
	/* For each call of the scenario, the last call made that needs its object, or 0. */
	size_t *last_use;
};

#define auto_transcript AUTO(transcript_free) struct transcript

/* With @keeps_containers, contexts and channels stay open, as closing them hides a leak. */
struct transcript transcript_make(const struct scenario *scenario, const struct report *report,
				  bool keeps_containers);
void transcript_free(struct transcript *transcript);
/* The report of a run in which only the calls with faults fail, for when there is no guest. */
void transcript_guess_report(const struct scenario *scenario, struct report *report);
