/* A work folder's findings as a known list sees them. Each symptom of each bug has one folder. */
#pragma once

#include "triage/bugs/known.h"
#include "triage/store/store.h"

struct catalog {
	const char *work;
	const struct known *known;
};

/* Stored findings, each with its folder. */
struct entries {
	struct findings findings;
	struct names dirs;
};

#define auto_entries AUTO(entries_free) struct entries

/* Adds the finding in the folder @dir, marked if it is known. */
int catalog_read(const struct known *known, const char *dir, struct findings *findings,
		 struct error *error);
/* The readable findings with that id; "" takes all. The errors of the rest go to @unread, if set.
 */
struct entries catalog_list(const struct catalog *catalog, const char *shelf, const char *id,
			    struct names *unread);
/* One confirmed finding for each bug. @unread is as above. */
struct findings catalog_bugs(const struct catalog *catalog, struct names *unread);
/* Whether a confirmed finding explains a new sighting, whose cause has not been traced. */
bool catalog_explains(const struct catalog *catalog, const struct scenario *scenario,
		      const struct finding *sighting);
/* The folder that holds this symptom of this bug, or that would. @vacated counts as free. */
char *catalog_place(const struct catalog *catalog, const char *shelf, const struct finding *finding,
		    const char *vacated);
/*
 * store_add() at that place. An earlier finding stays, unless it is a report that did not come
 * back. A confirmed finding takes the place of its candidate.
 */
int catalog_add(const struct catalog *catalog, const char *shelf, const struct finding *finding,
		const struct scenario *scenario, const char *log, struct error *error);
void entries_free(struct entries *entries);
