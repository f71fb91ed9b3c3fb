/* Names the creating call of a ledger entry that appeared while several calls were made. */
#pragma once

#include "guest/runtime/objects.h"
#include "guest/oracle/ledger.h"

/* Settles the entries whose ORACLE_EARLY bit equals @early. Keepers must be assigned. */
void origins_settle(struct ledger *ledger, const struct objects *objects, unsigned int early);
