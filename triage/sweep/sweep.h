/* Fails each fault point of a scenario in turn, once and sticky, each time in a fresh process. */
#pragma once

#include "triage/judge/runner.h"
#include "triage/judge/site.h"

#define SWEEP_ALL_KINDS \
	(BIT(FAULT_ALLOC) | BIT(FAULT_SYSCALL) | BIT(FAULT_KALLOC) | BIT(FAULT_KWORK))

struct sweep_outcome {
	/* False also if the sweep was stopped before this run. */
	bool fired;
	/* Of the call that carried the fault. */
	struct call_result result;
	/* The id of a finding that the input does not give without the fault, or "". */
	char finding[FINDING_ID_LENGTH + 1];
	bool unconfirmed;
};

struct sweep_row {
	const char *input;
	uint32_t line;
	uint16_t op;
	struct fault_point point;
	struct site_name site;
	struct sweep_outcome once, sticky;
};

/* Fill in the members up to the results, and leave those zero. */
struct sweep {
	struct runner *runner;
	/* A bit for each enum fault_kind to fail. */
	uint32_t kinds;
	/* Pass over a site that an earlier call, of any input, has reached in the same way. */
	bool unique;
	/* Told of the progress before each point. False stops the sweep. */
	bool (*proceed)(struct sweep *sweep, const char *input, size_t done, size_t count);
	/* Given each finding when it is first met, and again if it is confirmed only later. */
	int (*record)(struct sweep *sweep, const struct finding *finding, bool confirmed,
		      const struct scenario *scenario, const char *log, struct error *error);

	/* The results. Line numbers are those of the inputs. */
	struct findings findings, unconfirmed;
	struct sweep_row *rows;
	size_t row_count;
	size_t fault_points, repeated, iterations;
	bool stopped;
	/* Why some input proves nothing; else empty. */
	char untested[512];
	json_t *swept_sites;
};

/* Adds to the results. @input names the scenario, and must outlive them. */
int sweep_scenario(struct sweep *sweep, const char *input, const struct scenario *scenario,
		   struct error *error);
void sweep_free(struct sweep *sweep);

/* How many of the points that were tried did not come again when they were to fail. */
size_t sweep_count_missed(const struct sweep *sweep);
/* Call, fault site and outcome. Neighbouring points that are alike share a line. */
void sweep_print_table(const struct sweep *sweep, struct text *out);
json_t *sweep_rows_json(const struct sweep *sweep);
