/* All that a work folder holds about its findings, read once for any form of report. */
#pragma once

#include "triage/store/history.h"
#include "triage/store/store.h"

struct case_file {
	struct finding finding;
	char *dir;
	/* FINDING_MINIMAL or FINDING_SCENARIO; NULL if it has neither, as under 'watch'. */
	const char *scenario_name;
	/* These are plain text. Each is empty if its file is missing. */
	struct text scenario, reproducer, log;
	/* The evidence ("leaked", "at", "faults", "calls") for that scenario. Not owned. */
	const json_t *account;
};

struct dossier {
	const char *work;
	/* New findings before known ones, and the graver first. */
	struct case_file *cases;
	size_t count, known_count, unconfirmed;
	/* Why each folder that was passed over could not be read. */
	struct names damaged;
	struct history history;
	/* An array of what coverage_load() gives; NULL for a report of single findings. */
	json_t *coverage;
};

#define auto_dossier AUTO(dossier_free) struct dossier

/* Reads every finding. Those that cannot be read are also named on standard error. */
void dossier_load(struct dossier *dossier, const char *work, const struct names *known);
/* Adds the finding in the folder @dir. */
int dossier_add(struct dossier *dossier, const char *dir, const struct names *known,
		struct error *error);
void dossier_free(struct dossier *dossier);

/* The line of the scenario that @place, an {"op", "line"} object, means; 0 if none. */
unsigned int case_line(const struct case_file *file, const json_t *place);
/* The line that made what leaked, or else the one where it stopped; 0 if none. */
unsigned int case_guilty_line(const struct case_file *file);
/* What came of the call on that line, as in "calls"; NULL if that is not on record. */
const json_t *case_result(const struct case_file *file, unsigned int line);
/* The fault that fired on that line, or NULL. */
const json_t *case_fault(const struct case_file *file, unsigned int line);
/* The first thing that leaked of what that line made, or NULL. */
const json_t *case_leaked(const struct case_file *file, unsigned int line);
/* Such as "Linux 6.12.0, rdma-core 44.0, rxefuzz 0.1.0". */
void case_versions(const struct case_file *file, struct text *out);
/* The command that gives it again, for a shell. @input stands for the scenario. */
void case_command(const struct case_file *file, const char *input, struct text *out);
/* Whether its C reproducer has shown the bug, and how often. */
void case_reproducer_state(const struct case_file *file, struct text *out);
/* The evidence, the versions, the scenario and the log, as plain text. */
void case_describe(const struct case_file *file, struct text *out);
