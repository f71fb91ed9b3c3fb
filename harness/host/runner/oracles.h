/* Which oracles stand behind a guest's verdicts. */
#pragma once

#include "host/vm/guest.h"

/* Names an oracle to blind, so that a test can show the proofs noticing. */
#define BLIND_VARIABLE "RXEFUZZ_BLIND_ORACLE"

/* What the guest claims for an oracle, unless an option has switched that oracle off. */
struct oracle_status guest_oracle_claim(const struct guest *guest, enum oracle_id oracle);
/* For a result. Unlike the claims, this counts a blinded oracle as broken. */
struct oracle_statuses guest_oracles(const struct guest *guest);
/* For a result that no guest stands behind. */
struct oracle_statuses oracles_without_guest(void);
/* Starts a guest whose oracles have yet to be checked or proven. */
int guest_start_unchecked(struct guest *guest, struct error *error);
/* Starts a guest, and fails with -ENODEV if one of its oracles is broken. */
int guest_start_checked(struct guest *guest, struct error *error);
/* Fails with -ENODEV for the first broken oracle, and names the option that accepts it. */
int oracles_check(const struct oracle_statuses *statuses, struct error *error);
/* Marks as off those of @mask that are on, for a command that does not consult them. */
struct oracle_statuses oracles_unused(struct oracle_statuses statuses, uint32_t mask,
				      const char *reason);
