/* What a change has fixed: inputs that give a finding on the base, and none with the change. */
#pragma once

#include "host/check/pair.h"

/* The results of --fixes, as docs/check.md has them. */
#define FIX_HOLDS "fixed"
#define FIX_FAILS "not_fixed"
#define FIX_UNTESTED "untested"

/*
 * Tries one input of --fixes. @id is its finding's, or NULL for any. Sets @answer to an object with
 * "result" and "reason". These functions fail only if nothing could be run or stored.
 */
int fixes_require(struct pair *pair, const struct scenario *input, const char *id, json_t **answer,
		  struct error *error);
/* Runs an input on the base, and stores what only the base has. @tried grows by each finding. */
int fixes_look_for(struct pair *pair, const struct scenario *input, struct findings *tried,
		   struct error *error);
