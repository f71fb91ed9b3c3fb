/* Sightings that came while an earlier one of their id was waiting to be compared. */
#pragma once

#include "triage/store/catalog.h"

/*
 * Makes each a candidate once the earlier one is done, unless a stored finding explains it.
 * The earlier one may never have come back, and a sweep repeats a step only a whole pass later.
 */
int later_promote(const struct catalog *catalog, struct error *error);
