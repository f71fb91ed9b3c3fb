/* How a command ends: its verdict, its JSON object and its exit code. */
#pragma once

#include "host/options/command.h"
#include "host/runner/oracles.h"
#include "triage/bugs/presence.h"

/* @untested says why nothing was proved, or is empty. Every oracle is off until some are added. */
json_t *result_json(const struct findings *findings, const char *untested);
/* An object with "on" and "off". */
json_t *result_oracles_json(const struct oracle_statuses *oracles);
void result_add_oracles(json_t *json, struct oracle_statuses oracles);
/* One line with the names, on standard error. */
void result_print_oracles(struct oracle_statuses oracles);
void result_print_json(const json_t *json);
/* For people: on standard output, or on standard error when that carries JSON. */
FILE *result_stream(bool json);
/* Each bug once, with all its symptoms. */
void result_print_findings(FILE *out, const struct findings *findings);
/* Adds "fixed", the list's scenarios that were run on this stack and gave no finding. */
void result_add_fixed(json_t *json, const struct known *known);
void result_print_fixed(FILE *out, const struct known *known);
/* Text such as "1 new, 2 known". */
void result_count_bugs(const struct findings *findings, struct text *out);
enum exit_code result_exit_code(const struct findings *findings, const char *untested);
/* For a failure to get a guest: a wrong option is a wrong call, and the rest is untested. */
int result_no_guest(int err, const struct error *error, bool json);
/* The same where a guest may have booted, and been refused for a broken oracle. */
int result_not_started(int err, const struct error *error, bool json,
		       struct oracle_statuses oracles);
