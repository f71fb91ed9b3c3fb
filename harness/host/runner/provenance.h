/* Completes a finding with what only its guest can tell: the versions, and source lines. */
#pragma once

#include "host/vm/guest.h"
#include "triage/store/catalog.h"

/* Of rxefuzz, rdma-core and, once the guest has been started, its kernel. */
json_t *guest_versions_json(const struct guest *guest);
/* The members that a finding gets from its guest: "versions" and "options". */
json_t *guest_setup_json(const struct guest *guest);
/* catalog_add(), with the versions in the finding and source lines in the log. */
int provenance_store_finding(const struct guest *guest, const struct catalog *catalog,
			     const char *shelf, const struct finding *finding,
			     const struct scenario *scenario, const char *log, struct error *error);
