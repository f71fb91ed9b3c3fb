/* How a command ends: its verdict, its JSON object and its exit code. */
#pragma once

#include "host/options/command.h"
#include "triage/judge/runner.h"

/* @untested says why nothing was proved, or is empty. */
json_t *result_json(const struct findings *findings, const char *untested);
void result_print_json(const json_t *json);
/* For people: on standard output, or on standard error when that carries JSON. */
FILE *result_stream(bool json);
void result_print_findings(FILE *out, const struct findings *findings);
enum exit_code result_exit_code(const struct findings *findings, const char *untested);
/* For a failure to get a guest: a wrong option is a wrong call, and the rest is untested. */
int result_no_guest(int err, const struct error *error, bool json);
