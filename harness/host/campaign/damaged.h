/* Findings that cannot be read. They are set aside, so that their bugs can be stored again. */
#pragma once

#include "host/runner/machine.h"
#include "host/state/campaign.h"
#include "triage/bugs/known.h"

/* Moves them to SHELF_DAMAGED, and runs the scenario of each that has not been found again. */
int damaged_recover(const struct campaign *campaign, struct known *known, struct machine *machine,
		    struct error *error);
/* The folders on that shelf whose id no finding has. */
struct names damaged_list_lost(const char *work);
