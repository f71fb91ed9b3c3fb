/* From a scenario to a stand-alone C program that has been seen to show its bug. */
#pragma once

#include "triage/export/build.h"
#include "triage/judge/runner.h"

struct export_job {
	const struct scenario *scenario;
	/* The bug to show, or its title or the start of its id. With neither, the first. */
	const struct finding *finding;
	const char *wanted;
	/* The scenario's name in the C file, and that file's path. */
	const char *name, *path;
	/* Both NULL if there is no guest, and then @no_guest says why. */
	struct runner *runner;
	struct program_runner *programs;
	const char *no_guest;
	/* In how many fresh guests to try the program. */
	unsigned int runs;
	bool is_selftest;
};

/* Starts as { 0 }. */
struct export_result {
	/* The program has shown the bug, in @hits of @runs guests. */
	bool verified;
	unsigned int runs, hits;
	/* Why the program is not verified. */
	char reason[1280];
	/* Why the scenario's own run proves nothing; else empty. */
	char untested[256];
	/* The finding that the program is about, if there is one. */
	struct findings findings;
	/* The outcome of a run that showed the bug, or else of the first run. */
	struct program_outcome outcome;
};

#define auto_export_result AUTO(export_result_free) struct export_result

/* Fails if no file could be written, or no finding matches @wanted. */
int export_write(const struct export_job *job, struct export_result *result, struct error *error);
json_t *export_result_json(const struct export_result *result);
void export_result_free(struct export_result *result);
