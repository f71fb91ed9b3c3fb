/* The findings, history and coverage of a work folder, loaded once for any report format. */
#pragma once

#include "triage/store/catalog.h"
#include "triage/store/history.h"

/* One finding with its files. */
struct report_case {
	struct finding finding;
	char *dir;
	/* Its id, with its bug's key added if an earlier case has that id. */
	char *name;
	/* FINDING_MINIMAL or FINDING_SCENARIO; NULL if none shows the finding, as for 'watch'. */
	const char *scenario_name;
	/* The files, with control characters escaped. A missing file is empty. */
	struct text scenario, reproducer, log;
	/* The "leaked", "at", "faults" and "calls" that match that scenario's lines. Not owned. */
	const json_t *evidence;
};

struct report_data {
	const char *work;
	/* New findings come before known ones, and more severe ones first. */
	struct report_case *cases;
	size_t count, known_count, unconfirmed;
	/* The error message for each finding that could not be read. */
	struct names damaged;
	struct history history;
	/* The result of coverage_load(); NULL in a report of selected findings. */
	json_t *coverage;
	/* What CHANGE_FILE holds; NULL unless the folder is of a check. */
	json_t *change;
};

#define auto_report_data AUTO(report_data_free) struct report_data

/* Reads one finding for each bug. Those that cannot be read are also named on standard error. */
void report_data_load(struct report_data *loaded, const char *work, const struct known *known);
/* Adds the finding in the folder @dir. */
int report_data_add(struct report_data *loaded, const char *dir, const struct known *known,
		    struct error *error);
void report_data_free(struct report_data *loaded);

/* The line of the scenario that @place, an {"op", "line"} object, means; 0 if none. */
unsigned int case_line(const struct report_case *file, const json_t *place);
/* The line that created the leaked object, or else the line that crashed or hung; 0 if none. */
unsigned int case_guilty_line(const struct report_case *file);
/* The entry of "calls" for that line, or NULL if no result was recorded. */
const json_t *case_result(const struct report_case *file, unsigned int line);
/* The fault that fired on that line, or NULL. */
const json_t *case_fault(const struct report_case *file, unsigned int line);
/* The first leaked object that this line created, or NULL. */
const json_t *case_leaked(const struct report_case *file, unsigned int line);
/* Appends text such as "Linux 6.12.0, rdma-core 44.0, rxefuzz 0.1.0". */
void case_versions(const struct report_case *file, struct text *out);
/* Appends the shell command that reproduces the finding, with @input as the scenario's path. */
void case_command(const struct report_case *file, const char *input, struct text *out);
/* Appends whether the C reproducer has shown the bug, and how often. */
void case_reproducer_state(const struct report_case *file, struct text *out);
/* The evidence, the versions, the scenario and the log, as plain text. */
void case_describe(const struct report_case *file, struct text *out);
