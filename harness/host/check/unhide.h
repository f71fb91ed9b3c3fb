/* A finding that the other side cannot show, since another bug ends the input there. */
#pragma once

#include "triage/bugs/compare.h"

/*
 * Minimizes the input of a comparison that gave HIDDEN_ON_OTHER_SIDE, and compares again.
 * A finding that needs the other bug's calls has taken that bug's place: it is ON_OWN_SIDE_ONLY.
 */
int unhide(struct comparison *comparison, struct error *error);
