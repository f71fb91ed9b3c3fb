/* The findings of a work folder: WORK/findings/ID/, and WORK/unconfirmed/ID/ for the doubtful. */
#pragma once

#include "base/file.h"
#include "scenario/scenario.h"
#include "triage/judge/finding.h"

#define SHELF_FINDINGS "findings"
#define SHELF_UNCONFIRMED "unconfirmed"
/* Of a check: what only the base has. */
#define SHELF_FIXED "fixed"
/* Of a check: a further sighting of a candidate that is still waiting. */
#define SHELF_LATER "later"
/* Of a check: the diff, with what was reached. */
#define CHANGE_FILE "change.json"
/* Folders whose finding could not be read are moved here. */
#define SHELF_DAMAGED "damaged"

#define FINDING_FILE "finding.json"
#define FINDING_SCENARIO "scenario.rxe"
#define FINDING_LOG "kernel.log"
#define FINDING_MINIMAL "minimal.rxe"
#define FINDING_REPRODUCER "repro.c"
/* What the guest had run before the scenario; kept only until the finding is confirmed. */
#define FINDING_EARLIER "earlier.rxe"
/* The same inputs one by one, as a JSON list of texts. */
#define FINDING_INPUTS "inputs.json"

char *store_path(const char *work, const char *shelf, const char *id);
/* The name of the best scenario in a finding's folder: the minimal one if there is one. */
const char *store_best_scenario(const char *dir);
/* The folder's name if another bug has taken the id: "ID-" and the start of the key. */
char *store_second_name(const struct finding *finding);
/* Whether @name is one that a finding's folder can have. */
bool store_is_name(const char *name);
bool store_has(const char *work, const char *shelf, const char *id);
/*
 * The folder appears whole or not at all, and an earlier one stays. The finding's line
 * numbers must be those of the printed scenario.
 */
int store_add(const char *dir, const struct finding *finding, const struct scenario *scenario,
	      const char *log, struct error *error);
void store_remove(const char *dir);
/* Writes the finding's JSON into its folder @dir. */
int store_write_finding(const char *dir, const struct finding *finding, struct error *error);
/* Reads a file of the work folder. -EPROTO if its format is newer than this release. */
int store_read_json(const char *path, json_t **json, struct error *error);
/* Adds the finding in the folder @dir. */
int store_read(const char *dir, struct findings *findings, struct error *error);
/* The names of the shelf's folders, in order. */
struct names store_list(const char *work, const char *shelf);
size_t store_count(const char *work, const char *shelf);
/* The folder of the one finding whose id or bug's key starts with @prefix, or NULL. */
char *store_find(const char *work, const char *prefix);
/* The same for a user's word, which may also be the folder itself. */
char *store_locate(const char *work, const char *name, struct error *error);
/* Fails if there is no such folder. */
int store_check_work(const char *work, struct error *error);
